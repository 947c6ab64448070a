/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which release of the library a program is running with. */
#pragma once

#include <visionops/status.h>

/* The version of the loaded library as "MAJOR.MINOR.PATCH". The text is static. */
VOPS_API const char *vops_version(void);
