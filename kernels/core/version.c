/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <visionops/version.h>

const char *vops_version(void)
{
    return VOPS_VERSION;
}
