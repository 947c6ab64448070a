# SPDX-License-Identifier: LGPL-2.1-or-later
"""Today's headers keep the release's structs, enum values, limits and function types."""

import re
import subprocess

from conftest import BUILD, ROOT
from write_files import RELEASE

RELEASED, TODAY = RELEASE / "include", ROOT / "kernels/include"


def preprocessed(folder, *options):
    command = ["cc", "-E", "-P", *options, f"-I{folder}", folder / "visionops/visionops.h"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def bodies_of(kind, folder):
    return dict(re.findall(rf"{kind} (Vops\w+) \{{(.*?)\}}", preprocessed(folder), re.DOTALL))


def members_of(body):
    return re.findall(r"(\w+)(?:\[\w+\])*[,;]", body)


def prototypes():
    return re.findall(
        r"^__attribute__[^;]*\bvops_\w+\([^;]*;", preprocessed(RELEASED), re.MULTILINE
    )


def expect_today(tmp_path, declarations, conditions):
    """The compiler judges the declarations and the conditions against today's headers."""
    assertions = [f'_Static_assert({condition}, "{condition}");' for condition in conditions]
    source = tmp_path / "check.c"
    source.write_text("\n".join(["#include <visionops/visionops.h>", *declarations, *assertions]))
    command = ["cc", "-std=c11", "-fsyntax-only", f"-I{TODAY}", source]
    compiled = subprocess.run(command, capture_output=True, text=True, check=False)
    assert compiled.returncode == 0, compiled.stderr


def test_no_struct_gains_or_loses_a_member():
    """A new member in the padding leaves the size alone, but old programs put garbage there."""
    released, today = bodies_of("struct", RELEASED), bodies_of("struct", TODAY)
    assert len(released) == 19
    for name, body in released.items():
        assert members_of(today[name]) == members_of(body), name


def test_the_structs_keep_their_layout(tmp_path):
    declarations, conditions = [], []
    for name, body in bodies_of("struct", RELEASED).items():
        old = f"struct Released{name}"
        declarations.append(f"{old} {{{body}}};")
        conditions += [f"{of}({name}) == {of}({old})" for of in ("sizeof", "_Alignof")]
        for member in members_of(body):
            types = ", ".join(f"__typeof__(&(({side} *)0)->{member})" for side in (name, old))
            conditions.append(f"offsetof({name}, {member}) == offsetof({old}, {member})")
            conditions.append(f"__builtin_types_compatible_p({types})")
    expect_today(tmp_path, declarations, conditions)


def test_the_enums_keep_their_values(tmp_path):
    enums = bodies_of("enum", RELEASED)
    assert len(enums) == 16
    declarations, conditions = [], []
    for name, body in enums.items():
        declarations.append(f"enum Released{name} {{{body.replace('VOPS_', 'OLD_VOPS_')}}};")
        conditions.append(f"sizeof({name}) == sizeof(enum Released{name})")
        conditions += [f"(int){value} == OLD_{value}" for value in re.findall(r"VOPS_\w+", body)]
    expect_today(tmp_path, declarations, conditions)


def test_no_limit_shrinks(tmp_path):
    limits = re.findall(r"#define (VOPS_MAX_\w+) (.*)", preprocessed(RELEASED, "-dM"))
    assert len(limits) == 6
    expect_today(tmp_path, [], [f"{name} >= {value}" for name, value in limits])


def test_the_functions_keep_their_types(tmp_path):
    """C allows a function to be declared twice only with one type."""
    expect_today(tmp_path, prototypes(), [])


def test_every_header_is_still_there():
    for header in RELEASED.rglob("*.h"):
        assert (TODAY / header.relative_to(RELEASED)).is_file()


def test_the_released_program_calls_every_function():
    declared = {re.search(r"vops_\w+", prototype)[0] for prototype in prototypes()}
    listed = re.findall(r"libvisionops.so (\w+)", (RELEASE / "interface.txt").read_text())
    command = ["nm", "--dynamic", "--undefined-only", BUILD / "tests/release/released-program"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert set(re.findall(r"vops_\w+", imports)) == declared == set(listed)
