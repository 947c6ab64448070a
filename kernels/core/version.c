#include <visionops/version.h>

const char *vops_version(void)
{
    return VOPS_VERSION;
}
