"""Compile commands: how a line is split, and what becomes of each compiler's options."""

import codecs
import json
import os
import random
import re
import shlex
import subprocess

import pytest
from conftest import cuda_tool, places

# A warning on line 7 if FOG is defined.
FOGGY = """#version 450
layout(binding = 0) uniform Table { vec4 rows[64]; };
layout(location = 0) in uint row;
void main() {
    gl_Position = vec4(0);
#ifdef FOG
    gl_Position = rows[row];
#endif
}
"""
FOUND = [("a.vert", 7)]

# A bank conflict on line 7 if PITCH is 32.
PITCHED = """#ifndef PITCH
#define PITCH 33
#endif
__global__ void k(float *o) {
    __shared__ float t[32 * 33];
    t[threadIdx.x] = o[threadIdx.x]; __syncthreads();
    o[threadIdx.x] = t[(threadIdx.x & 31) * PITCH];
}
"""


def database(lanewise, *commands, file="a.vert", **options):
    entries = [
        {"directory": ".", "file": file, "command" if isinstance(c, str) else "arguments": c}
        for c in commands
    ]
    lanewise.write({"db.json": entries})
    return lanewise.json("db.json", **options)


def recipes(lanewise, *commands, file="k.cu"):
    """What lanewise makes of the commands. With no compiler to run, each job fails and says so."""
    missing = {
        f"LANEWISE_{name}": "/none" for name in ("NVCC", "CLANG", "GLSLANG", "DXC", "SLANGC")
    }
    failures = database(lanewise, *commands, file=file, status=2, **missing)["failures"]
    return [(f.get("command") or f["message"]).removeprefix("lanewise check ") for f in failures]


@pytest.mark.parametrize(
    "command",
    [
        r"glslc.exe -I inc\ -DFOG a.vert",
        r'glslc.exe a.vert -I "inc\\" -DFOG',
        r"glslc a.vert -I C:\Users\O'Brien\inc -DFOG",
        r'"C:\Program Files\sdk\glslc.exe" "-DNAME=\"a b\"" -DFOG .\inc\..\a.vert',
        r'C:\WINDOWS\system32\cmd.exe /C "cd /D inc && glslc -I "a b" -DFOG ..\a.vert && cd ."',
        "setlocal\r\ncd inc\r\ncall glslc.exe -DFOG ..\\a.vert\r\nif %errorlevel% neq 0 goto :end",
        "glslc a.vert -o a.spv&&glslc -DFOG a.vert -o b.spv",
        "glslc a.vert; glslc -DFOG a.vert || exit 1",
        "glslc a.vert -o - 2>/dev/null | xxd -i >a.h\nglslc >log -DFOG 2>&1 a.vert",
        "glslc \\\n  -D'FO'\\G a.vert # -UFOG".replace("\\G", '"G"'),
        "(cd inc && glslc ../a.vert) && glslc -DFOG a.vert",
        "pushd inc && popd && glslc '-DF(x)=$x' -DFOG a.vert",
        """bash -euo pipefail -c 'cd inc && exec env A=1 glslc -DFOG "../a.vert"'""",
        "cmake -E env --unset=A B=1 -- cmake -E chdir inc ccache glslc-2025.1 -DFOG ../a.vert",
        "meson --internal exe --capture out -- /sdk/bin/glslc -DFOG a.vert",
        "$SDK/bin/glslc -DFOG a.vert",
        "python3 tools/wrap.py glslc -DFOG a.vert",
        "glslc @inc/outer.rsp a.vert",
        "glslc @wide.rsp",
        ["glslc", "a.vert", "&&", "glslc", "-DFOG", "a.vert", ">", "log"],
        ["cmd.exe", "/c", r"glslc -I inc\ -DFOG a.vert"],
    ],
)
@pytest.mark.quick
def test_a_line_is_read_whole(lanewise, command):
    lanewise.write(
        {
            "a.vert": FOGGY,
            "inc/outer.rsp": codecs.BOM_UTF8 + b"# flags\n-O @inner.rsp",
            "inc/inner.rsp": '"-DFOG"',
            "wide.rsp": "-I .\\inc\\\r\n-DFOG a.vert\r\n".encode("utf-16"),
        }
    )
    found = places(database(lanewise, command, status=1))
    assert [(os.path.normpath(file), line) for file, line in found] == FOUND


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("glslc -I 'inc -DFOG a.vert", "never closed, by the rules of a POSIX shell"),
        (r'glslc.exe -I "inc\" -DFOG a.vert', "never closed, by the rules of Windows"),
        (r"glslc -I inc\ -DFOG a.vert", "seems to have taken in another option"),
        ("glslc $FLAGS a.vert", "what a shell makes of `$FLAGS`"),
        ("glslc.exe -DFOG=%FOG% a.vert", "what a shell makes of `-DFOG=%FOG%`"),
        ("glslc @gone.rsp a.vert", "gone.rsp does not exist"),
        ("glslc @loop.rsp a.vert", "includes itself"),
        ("glslc -fnew-thing a.vert", "does not know the glslc option `-fnew-thing`"),
        ("glslc a.vert -D", "`-D` has no value"),
        ("glslang -V --sbs Table buffer a.vert", "`--sbs Table` could change the code"),
        ("slangc -r other.slang-module a.vert", "`-r other.slang-module` could change the code"),
        ("nvcc -Xcompiler -fplugin=x.so -x cu a.vert", "`-fplugin=x.so` could change the code"),
        ("nvcc -Xptxas -o=x -x cu a.vert", "`-Xptxas -o=x` could change the code"),
        (
            "hipcc -Xclang -load -Xclang x.so -fpass-plugin=x.so -x hip a.vert",
            "`-fpass-plugin=x.so`",
        ),
        ("hipcc -mllvm -amdgpu-dump=1 -x hip a.vert", "`-mllvm -amdgpu-dump=1` could change"),
        ("hipcc -include-pch a.pch -x hip a.vert", "`-include-pch a.pch` could change"),
        ("python3 build.py a.vert", "is built by `python3`"),
    ],
)
def test_what_cannot_be_followed_fails_its_command(lanewise, command, message):
    lanewise.write({"a.vert": FOGGY, "loop.rsp": "@loop.rsp @loop.rsp"})
    report = database(lanewise, command, status=2)
    assert [message in f["message"] for f in report["failures"]] == [True]
    assert report["analysed"] == 0


def test_other_steps_of_a_build_are_no_failure(lanewise):
    lanewise.write({"a.vert": FOGGY, "host.cu": "int main() {}\n"})
    report = database(
        lanewise,
        "glslc a.vert",
        "",
        ": && c++ -fno-such-option @missing.modmap -o glslc main.cpp && :",
        "nvcc -dlink a.o b.o -o link.o",
        "nvcc -c host.cu",
        "cmake -E copy sdk/dxc.exe a.vert out",
        "python3 embed.py a.vert",
        "python3 version.py third_party/glslang -o info.h",
        status=0,
    )
    assert report["analysed"] == 1
    assert [s["file"] for s in report["skipped"]] == ["db.json", "host.cu"]


def test_a_response_file_outside_the_project_is_not_read(lanewise):
    lanewise.write({"project/a.vert": FOGGY, "home/flags": "-DFOG -DTOKEN=hunter2"})
    lanewise.folder /= "project"
    report = database(lanewise, "glslc @../home/flags a.vert", status=2)
    assert "outside the project" in report["failures"][0]["message"]
    assert "hunter2" not in json.dumps(report)
    assert places(lanewise.json("--", "glslc", "@../home/flags", "a.vert")) == FOUND


def test_words_survive_both_platforms_quoting(lanewise):
    """Python's own quoting is the oracle, for values made of the characters that matter to it."""
    chance = random.Random(17)
    lanewise.write({"a.vert": FOGGY})
    values = ["".join(chance.choices("a \\\"'#=,", k=chance.randint(1, 8))) for _ in range(60)]
    defines = [f"V{i}={value}" for i, value in enumerate(values)]
    words = [*(f"-D{define}" for define in defines), "a.vert"]
    for line in "glslc " + shlex.join(words), "glslc.exe " + subprocess.list2cmdline(words):
        (recipe,) = recipes(lanewise, line)
        assert shlex.split(recipe)[1:-1:2] == defines


def test_random_lines_end_in_a_report(lanewise):
    chance = random.Random(18)
    vocabulary = """dxc fxc.exe slangc glslang glslc nvcc hipcc clang cmd /C sh -c cd pushd popd env
        cmake -E chdir --modify export A=1 && | ; ( ) > 2>& " ' \\ ^ ` $ % # @ @a.rsp -D -U -I -x
        cu hip -P -T -e -entry -stage -X -Xdxc... -X. -Xcompiler -Xptxas -Xclang -Wp, -optf
        -include -code -gencode , -arch=compute_ sm_ --offload-arch= -mllvm --sib -vkbr -std= = -
        -- / a.hlsl a.cu"""
    parts = vocabulary.split()
    lines = [
        chance.choice(parts[:8])
        + "".join(chance.choice([" ", " ", " ", "", "\n"]) + chance.choice(parts) for _ in range(9))
        for _ in range(1500)
    ]
    lanewise.write({"a.rsp": '-DA "b\\', "a.cu": "", "a.hlsl": ""})
    assert len(recipes(lanewise, *lines, *(line.split() for line in lines))) > 500


@pytest.mark.parametrize(
    ("options", "found"),
    [
        ("-V -x -DFOG", True),
        ("-V --D FOG --shift-UBO-binding vert 8 --sib 1 0 -e renamed --sep main", True),
        ("-V '-P#define FOG'", True),
        ("-V -UFOG -DFOG", True),
        ("-V -DFOG --undef-macro FOG", False),
        ("-V '-P#define FOG' -UFOG", False),
        ("-V -DFOG '-P#undef FOG'", False),
        ("-V '-P#ifdef VULKAN' -DFOG '-P#endif'", True),
    ],
)
@pytest.mark.quick
def test_glslang_macros_and_preambles(lanewise, options, found):
    lanewise.write({"a.vert": FOGGY})
    report = lanewise.json("--", "glslang", *shlex.split(options), "a.vert")
    assert places(report) == (FOUND if found else [])
    for finding in report["findings"]:
        assert places(lanewise.json(*shlex.split(finding["command"])[2:])) == FOUND


def test_glsl_versions_and_clients(lanewise):
    def lines(source, *command):
        lanewise.write({"a.vert": source})
        return [line for _, line in places(lanewise.json("--", *command, "a.vert"))]

    new = FOGGY.replace("#ifdef FOG", "#if __VERSION__ == 460")
    assert lines(new, "glslc") == []
    assert lines(new, "glslc", "-std=460core") == [7]
    assert lines(new.split("\n", 1)[1], "glslang", "-V", "--glsl-version", "460") == [6]
    opengl = FOGGY.replace("#ifdef FOG", "#ifndef VULKAN")
    assert [lines(opengl, "glslang", client) for client in ("-V", "-G", "-t")] == [[], [7], [7]]


def test_hlsl_options_reach_the_compiler_that_stands_in(lanewise):
    source = """cbuffer T { float4 rows[64]; };
float4 main(uint row : ROW) : SV_Target {
#if defined(__spirv__) || defined(__HLSL_ENABLE_16_BIT) || __HLSL_VERSION == 2016
    return rows[row];
#endif
    return 0;
}
"""
    lanewise.write({"a.usf": source})

    def check(*options, **status):
        return lanewise.json("--", "dxc", "/Tps_6_6", *options, "a.usf", **status)

    assert places(check("-Zpr", "-Zi", "-fvk-bind-register", "t0", "0", "1", "2")) == []
    for options in ["-spirv"], ["-enable-16bit-types"], ["-HV", "2016"]:
        assert places(check(*options)) == [("a.usf", 4)]
    (failure,) = check("-flegacy-macro-expansion", status=2)["failures"]
    assert "`-flegacy-macro-expansion` could change the code" in failure["message"]


def test_slangc_entry_points_belong_to_the_file_before_them(lanewise):
    body = "uniform float4 rows[64];\nfloat4 %s(uint i : ROW) : SV_Target { return rows[i]; }\n"
    lanewise.write({"a.slang": body % "one", "b.txt": body % "two"})
    command = "slangc a.slang -entry one -stage fragment -lang slang b.txt -entry two -Xdxc -Vd"
    assert places(lanewise.json("--", *command.split())) == [("a.slang", 2), ("b.txt", 2)]


@pytest.mark.parametrize(
    ("command", "recipe"),
    [
        (
            "nvcc -DA=1,B -D=C=2 '-DD=1\\,2' -I a,b k.cu",
            "-D A=1 -D B -D C=2 -D D=1,2 -I a -I b k.cu",
        ),
        ("nvcc -isystem=s -I b -Xcompiler -Ia,-fPIC k.cu", "-I a -I b -I s k.cu"),
        ("nvcc -DA=1 -Xcompiler '-DA=2 -DB' -UC -DC k.cu", "-D B -D A=1 -D C k.cu"),
        ("nvcc -DA -UA k.cu", "-- nvcc -Xcompiler -UA k.cu"),
        ("NVCC_APPEND_FLAGS=-DA CPATH=c nvcc k.cu", "-D A -I c k.cu"),
        ("nvcc -x cu --pre-include=a.h,b.h k.cpp", "-- nvcc -x cu -include a.h -include b.h k.cpp"),
        ("nvcc -Xptxas '-O2 -maxrregcount 64' k.cu", "--nvcc -Xptxas=-O2,-maxrregcount=64 k.cu"),
        (
            r'"C:\CUDA\bin\nvcc.exe" --use-local-env -ccbin "C:\VS\bin" -x cu --keep-dir x64\Debug '
            r'--machine 64 --compile -cudart static -Xcompiler "/EHsc /W3 /nologo /Od /DA /FIa.h '
            r'/Fdx64\Debug\vc143.pdb /FS /Zi /RTC1 /MT " -o x64\Debug\k.cu.obj "k.cu"',
            "-D A -- nvcc -include a.h k.cu",
        ),
        (
            "clang++-22 -x cuda --cuda-gpu-arch=sm_80 -std=gnu++1z -ffast-math -iquote . -MD -MF d "
            "-frandom-seed=k.o -fno-canonical-system-headers -c k.cpp",
            "-I . --nvcc --expt-relaxed-constexpr --nvcc --extended-lambda "
            "--nvcc -gencode=arch=compute_80,code=sm_80 --nvcc -std=c++17 --nvcc -use_fast_math "
            "-- nvcc -x cu k.cpp",
        ),
        (
            "hipcc -Wp,-DA -Xclang -include -Xclang a.h -mllvm -amdgpu-function-calls=false k.cu",
            "-D A -- clang -x hip -include a.h -mllvm=-amdgpu-function-calls=false k.cu",
        ),
        (
            "clang -cl-std=CL2.0 -mcpu=gfx900 k.cl",
            "-- clang -cl-std=CL2.0 --offload-arch=gfx900 k.cl",
        ),
    ],
)
def test_what_a_kernels_command_means(lanewise, command, recipe):
    lanewise.write({"k.cu": "", "k.cpp": "", "k.cl": "kernel"})
    assert recipes(lanewise, command) == [recipe]
    missing = {"LANEWISE_NVCC": "/none", "LANEWISE_CLANG": "/none"}
    (again,) = lanewise.json(*shlex.split(recipe), status=2, **missing)["failures"]
    assert "was not found" in again["message"]


def test_every_option_in_nvccs_help_is_known(lanewise):
    lanewise.write({"k.cu": "", "1": ""})
    text = subprocess.run([cuda_tool("nvcc"), "--help"], capture_output=True, text=True).stdout
    commands = []
    for long, value, short in re.findall(r"^(--\S+) (.*?) *\((-\S+)\) *$", text, re.M):
        takes = " 1" if value or long in ("--dependency-output", "--qpp-config") else ""
        commands += [f"nvcc {name}{takes} k.cu" for name in (long, short)]
    assert len(commands) > 200
    assert [
        r for r in recipes(lanewise, *commands) if "does not know" in r or "no value" in r
    ] == []


@pytest.mark.parametrize(
    "options", ["-include cfg.h", "-Xcompiler @o.rsp -optf=none.rsp", "-fopenmp -include if.h"]
)
def test_nvcc_options_change_the_code(lanewise, options):
    lanewise.write(
        {
            "k.cu": PITCHED,
            "cfg.h": "#define PITCH 32\n".encode("utf-16"),
            "if.h": "#ifdef _OPENMP\n#define PITCH 32\n#endif\n",
            "o.rsp": "-DPITCH=32",
            "none.rsp": "",
        }
    )
    assert places(lanewise.json("--", "nvcc", *options.split(), "-c", "k.cu")) == [("k.cu", 7)]


def test_each_architecture_that_the_code_tells_apart_is_checked(lanewise):
    chooser = "#if __CUDA_ARCH__ == 800\n#define PITCH 32\n#endif\n"
    lanewise.write({"k.cu": PITCHED, "arch.h": chooser})
    targets = [f"-gencode=arch=compute_{n},code=sm_{n}" for n in (80, 86, 70)]
    report = lanewise.json("--", "nvcc", *targets, "k.cu", status=0)
    assert [k["target"] for k in report["kernels"]] == ["sm_86"]
    report = lanewise.json("--", "nvcc", *targets, "-include", "arch.h", "k.cu")
    assert (places(report), report["analysed"]) == ([("k.cu", 7)], 2)
    assert "sm_70" in report["skipped"][0]["message"]
    later = ["-arch=compute_80", "-code=sm_86", "-include", "arch.h"]
    report = lanewise.json("--", "nvcc", *later, "k.cu")
    assert (places(report), report["kernels"][0]["target"]) == ([("k.cu", 7)], "sm_86")


def test_hip_is_compiled_for_each_processor(lanewise):
    lanewise.write({"k.cpp": "__global__ void NAME(float *o) { o[threadIdx.x] = 1; }\n"})
    command = "hipcc -DNAME=fill -O2 -fgpu-rdc --offload-arch=gfx90a:xnack-,gfx1100 -fPIC -c k.cpp"
    kernels = database(lanewise, command, file="k.cpp")["kernels"]
    seen = [(k["name"], k["target"].split(":")[0]) for k in kernels]
    assert seen == [("fill", "gfx90a"), ("fill", "gfx1100")]


def test_a_build_for_an_architecture_that_is_too_old(lanewise):
    command = r"nvcc -gencode=arch=compute_52,code=\"sm_52,compute_52\" -DPITCH=32 k.cu"
    lanewise.write({"k.cu": PITCHED})
    assert places(database(lanewise, command, status=1)) == [("k.cu", 7)]
    lanewise.write({"k.cu": f"#if __CUDA_ARCH__ < 600\n{PITCHED}#endif\n"})
    assert "sm_52" in database(lanewise, command, status=2)["failures"][0]["message"]


def test_undefining_on_lanewises_own_command_line(lanewise):
    lanewise.write({"a.vert": FOGGY})
    assert places(lanewise.json("a.vert", "-DFOG", "-UFOG")) == []
    assert places(lanewise.json("a.vert", "-UFOG", "-DFOG")) == FOUND
    assert places(lanewise.json("-DFOG", "--", "glslang", "-V", "-UFOG", "a.vert")) == FOUND
