/* Which release of the library a program is running with. */
#pragma once

#include <visionops/status.h>

/* The version of the loaded library as "MAJOR.MINOR.PATCH". The text is static. */
VOPS_API const char *vops_version(void);
