"""Makes each fuzz target's first inputs from the project's own tests.

usage: seeds.py LANEWISE FOLDER
"""

import io
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

TESTS = Path(__file__).resolve().parents[1]
BITCODE = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"
LARGEST = 48000  # bytes; larger inputs make for few runs

lanewise, corpus = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
scratch = tempfile.TemporaryDirectory()
work = Path(scratch.name)


def run(*words):
    return subprocess.run(list(map(str, words)), cwd=work, capture_output=True).stdout


def tool(name):
    return re.search(rf"^  {name} +(/\S*) ", run(lanewise, "doctor").decode(), re.M)[1]


def seed(target, *parts):
    folder = corpus / target
    folder.mkdir(parents=True, exist_ok=True)
    data = b"\0".join(p if isinstance(p, bytes) else p.encode() for p in parts)
    if 0 < len(data) <= LARGEST:
        (folder / f"seed{len(list(folder.iterdir()))}").write_bytes(data)


def sources(*suffixes):
    found = sorted(p for p in TESTS.rglob("*") if p.suffix in suffixes)
    return [p for p in found if "fuzz" not in p.parts]


def squeeze(listing):
    return re.sub(rb"[ \t]+", b" ", listing).replace(bytes(TESTS), b"tests")


def shaders():
    modules = [path.read_bytes() for path in sources(".spv")]
    for path in sources(".comp", ".frag", ".vert", ".tesc"):
        run("glslangValidator", "-V", "--target-env", "vulkan1.2", "-g", "-o", "a.spv", path)
        modules.append((work / "a.spv").read_bytes())
    for module in modules:
        seed("spirv", module)
        (work / "a.spv").write_bytes(module)
        seed("ir", run(lanewise, "ir", "a.spv"))
    run(
        "glslangValidator",
        "-V",
        "--target-env",
        "vulkan1.2",
        "-o",
        "a.spv",
        TESTS / "profile/memory.comp",
    )
    seed("arguments", "f32[64,2]=random:-1..1\nu8[]=iota\n3", "", (work / "a.spv").read_bytes())


def disassemble(path):
    listing = run(NVDISASM, "-c", "-gi", path)
    return squeeze(listing)


def kernels():
    """One kernel to a cubin, since `profile` wants one."""
    for number, path in enumerate(sources(".cu")):
        architecture = ("sm_86", "sm_90", "sm_75", "sm_120")[number % 4]
        run(NVCC, "-ptx", "-std=c++17", f"-arch={architecture}", "-o", "a.ptx", path)
        for name in re.findall(r"\.entry (\w+)", (work / "a.ptx").read_text())[:12]:
            lines = ["-lineinfo"] * (number % 2)
            run(PTXAS, f"-arch={architecture}", *lines, "-e", name, "-o", "a.cubin", "a.ptx")
            listing, cubin = disassemble("a.cubin"), (work / "a.cubin").read_bytes()
            seed("cubin", listing, cubin)
            seed("sass", re.sub(rb"/\* 0x\w+ \*/", b"", listing) if len(name) % 2 else listing)
            if len(listing) < 4000:
                values = "0=f32[64]=iota\n1=i32[8,8]=1,2,3\n2=0x10\n$table=u8[4]=random:0..9\nauto"
                seed("arguments", values, listing, cubin)
                seed("ir", run(lanewise, "ir", "a.cubin"))


def amd():
    clang = tool("clang")
    for path in sources(".cl"):
        for processor in ("gfx900", "gfx1030", "gfx1100", "gfx942"):
            words = [
                "-target",
                "amdgcn-amd-amdhsa",
                f"-mcpu={processor}",
                "-nogpulib",
                "-O2",
                "-S",
                "-o",
                "-",
            ]
            for name in ("opencl", "ocml", "ockl", "oclc_abi_version_500"):
                words += ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", f"{BITCODE}/{name}.bc"]
            code = squeeze(run(clang, *words, path))
            seed("amd", code)
            for function in re.split(rb"(?= \.protected )", code):
                seed(
                    "amd", f' .amdgcn_target "amdgcn-amd-amdhsa--{processor}"\n'.encode() + function
                )
    (work / "k.cl").write_text(
        "kernel __attribute__((reqd_work_group_size(8, 8, 1)))\n"
        "void k(global int *a, constant int *b, local int *c, int n) { a[n] = b[n] + c[n]; }"
    )
    for system in ("amd-amdhsa", "amd-amdpal"):
        run(clang, "-target", f"amdgcn-{system}", "-mcpu=gfx1030", "-nogpulib", "-c", "k.cl")
        seed("code-object", (work / "k.o").read_bytes())
    for path in sources(".amdgcn"):
        seed("amd", path.read_bytes())


def captures():
    for path, name, words in [
        ("textures.cu", "each", []),
        ("textures.cu", "plane", []),
        ("scenes.cu", "scale", ["tuning"]),
    ]:
        run(
            lanewise,
            "profile",
            "--capture",
            name,
            "--kernel",
            name,
            TESTS / "programs" / path,
            "--",
            *words,
        )
        description = json.loads((work / name / "capture.json").read_text())
        description["grid"] = [1, 1, 1]
        run(NVCC, "-ptx", "-arch=sm_86", "-o", "a.ptx", TESTS / "programs" / path)
        run(PTXAS, "-arch=sm_86", "-e", description["symbol"], "-o", "a.cubin", "a.ptx")
        cubin = (work / "a.cubin").read_bytes()
        seed("capture", json.dumps(description, indent=0), disassemble("a.cubin"), cubin)


def json_files():
    shader, kernel = TESTS / "cases/skinning.vert", TESTS / "cuda/private_bins.cu"
    saved = [
        run(lanewise, "check", "--format", "json", path, "missing.hlsl")
        for path in (shader, kernel)
    ]
    run(lanewise, "check", "--write-baseline", "baseline.json", shader)
    shaders = [{"files": ["*.hlsl"], "profile": "ps_6_6", "permutations": {"A": ["0", "1"]}}]
    configuration = {
        "version": 1,
        "exclude": ["x/**"],
        "shaders": shaders,
        "rules": {"divergent-branch": "off"},
    }
    commands = [
        {"directory": ".", "command": "cd x && dxc -T ps_6_6 /E main -D A=1 -I i a.hlsl -Fo a.o"},
        {
            "arguments": [
                "nvcc",
                "-gencode",
                "arch=compute_86,code=sm_86",
                "-Xptxas",
                "-O2",
                "-c",
                "a.cu",
            ]
        },
        {"command": "cmake -E env glslc -fshader-stage=frag --target-env=vulkan1.2 a.glsl"},
    ]
    others = [json.dumps(value, indent=0) for value in (configuration, commands)]
    for first in (
        *saved,
        (work / "baseline.json").read_bytes(),
        run(lanewise, "cards", "a100"),
        *others,
    ):
        seed(
            "json",
            squeeze(first if isinstance(first, bytes) else first.encode()),
            squeeze(saved[0]),
        )
    seed("json", squeeze(saved[1]), squeeze(saved[1]))


def messages():
    document = {"uri": "file:input.lwir", "version": 1}
    span = {"start": {"line": 1, "character": 2}, "end": {"line": 2, "character": 3}}
    text = "int a;\r\n// \U0001f600 é\nfloat b;\r"
    lines = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "initialized"},
        {"method": "textDocument/didOpen", "params": {"textDocument": {**document, "text": text}}},
        {
            "method": "textDocument/didChange",
            "params": {
                "textDocument": document,
                "contentChanges": [{"range": span, "text": "x\n"}, {"text": text}],
            },
        },
        *(
            {
                "id": name,
                "method": f"textDocument/{name}",
                "params": {"textDocument": document, "range": span, "position": span["end"]},
            }
            for name in ("hover", "inlayHint", "codeAction")
        ),
        {"method": "$/cancelRequest", "params": {"id": "hover"}},
        {"method": "textDocument/didSave", "params": {"textDocument": document}},
        {"method": "textDocument/didClose", "params": {"textDocument": document}},
        {"id": 2, "method": "shutdown"},
        {"method": "exit"},
    ]
    lines = [json.dumps(line) for line in lines]
    seed("lsp", "\n".join(lines))
    seed("lsp", "".join(f"Content-Length: {len(line)}\r\n\r\n{line}" for line in lines))


def small_ones():
    for path in sources(".hlsl", ".slang", ".comp", ".frag", ".vert", ".cu", ".lwir"):
        seed("ir" if path.suffix == ".lwir" else "source", path.read_bytes()[:4000])
    seed(
        "source",
        (
            '#pragma once\n#define N "input.hlsl"\n#include N\n#include <INPUT.hlsl>\nimport a.b;\n'
        ).encode("utf-16"),
    )
    seed(
        "source",
        "input.hlsl:1:2: error: a\ninput.hlsl(2): error 3: b\nERROR: input.hlsl:3: c\n"
        " --> input.hlsl:1:1\n",
    )
    for kind, shape in [("<f4", (2, 3)), (">i8", (3,)), ("?", ()), ("c8", (1, 2)), ("f2", (0,))]:
        for version in (1, 2, 3):
            file = io.BytesIO()
            np.lib.format.write_array(file, np.ones(shape, kind, "CF"[version % 2]), (version, 0))
            seed("npy", file.getvalue())
    for text in ("a & b | ~c", "(x ? y : z) ^ w", "!p && (q || 0) != 1"):
        seed("lop3", text)
    for text in (
        '#ifdef A\na.hlsl -T ps -E {a,b} -D B={0,1} --compilerOptionsDXIL "-Zpr"\n#else\n#endif\n',
        '<Import Project="a.props"/>\n<FxCompile Include="a.hlsl">\n'
        "<ShaderType>Pixel</ShaderType>\n"
        "<AdditionalOptions>-HV 2021 %(AdditionalOptions)</AdditionalOptions>\n</FxCompile>\n",
    ):
        seed("list", text)


def dialects():
    main = "void main() { gl_Position = ftransform() + shadow2DLod(a, b, c); }\n"
    for text in (
        "#pragma kernel A B=1 C\n#pragma multi_compile _ D E\n#pragma shader_feature F\n"
        "sampler2D a;\n",
        '#[versions]\na = "#define A 1\\n#define B";\n#[specializations]\nC = true\n#[vertex]\n'
        f"#version 450\n#VERSION_DEFINES\n#CODE : a\n{main}",
        f'#version 450\n#pragma stage vertex\n#include "input.glsl"\n'
        f"{main}#pragma stage fragment\n",
        f"#type vertex\n#version 100\nvarying vec2 a, sample;\n{main}#shader fragment\n",
        f"#ifndef VERTEX\n{main}#elif defined(COMPILING_GS)\n{main}#else\n{main}#endif\n",
        "#iUniform color3 a = 1\n#iChannel1 a\n"
        "void mainImage(out vec4 a, vec2 b) { a = texture(iChannel0, b) * iTime; }\n",
        f"uniform A {{ mat4 viewMatrix; }};\n#include <tonemapping_fragment>\n{main}",
        f"#version 120\nfloat round(float a) {{}}\n#if defined(STAGE_VERTEX)\n{main}#endif\n",
        "#extension GL_ARB_bindless_texture : require\n"
        "layout(binding = 1) uniform sampler2D a, b[2];\n"
        "void main() { texture(b[1], c); textureQueryLevels(isampler3D(d)); }\n",
    ):
        seed("dialect", text)


def host_code():
    """The function that stands for `<<<...>>>` is called directly."""
    (work / "host.cu").write_text(
        """extern "C" void __lanewise_configure(int, int, int, int, int, int, long);
void kernel(float *, int, float);
int up(int n, size_t by) { return (n + by - 1) / by; }
void wrap(float *p, int n, dim3 b, void (*k)(float *, int, float)) {
    for (int i = 0; i < n; i++) {
        __lanewise_configure(up(n, b.x), 1, 1, b.x, b.y, b.z, n > 4 ? n << 2 : ~n);
        k(p, std::min(-n, i), 0.5f);
    }
    if (n % 3) wrap(p, n - 1, dim3(n, b.y), kernel);
    cudaLaunchKernel((void *)kernel, 3, b, 0, 0, 0);
}
int main() { wrap(0, 100, dim3(4, 8), kernel); return puts("[a:1:1], \\"b"); }
"""
    )
    options = "-O1,-fPIC,-fdump-tree-optimized-asmname-lineno-blocks-uid=host.gimple"
    run(NVCC, "-c", "-include", "algorithm,cstdio", "-Xcompiler", options, "host.cu")
    seed("gimple", (work / "host.gimple").read_bytes())
    seed("triton", b'tt.func public @k(%x: !tt.ptr<f16> {a = 1} loc("x"(#loc)), %n: i32) {\n')


NVCC, PTXAS, NVDISASM = tool("nvcc"), tool("ptxas"), tool("nvdisasm")
for make in (
    small_ones,
    dialects,
    messages,
    json_files,
    shaders,
    amd,
    captures,
    kernels,
    host_code,
):
    make()
