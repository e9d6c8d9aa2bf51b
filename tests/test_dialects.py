"""Shaders as engines and older APIs have them. The findings are on the lines with `// here`."""

import re
import shutil

import pytest
from conftest import INDEX, VERTEX, places, script

BARRIER = "barrier-in-divergent-cf"

# A sample under a per-pixel condition, at coordinates that are made there.
SAMPLE = "if (uv.x > 0.5) {} = {}(image, uv * uv.y); // here"


def marked(files):
    return sorted(
        (name, number)
        for name, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        if line.endswith("// here")
    )


def check(lanewise, files, entry_points, *words):
    """Every entry point is analysed, and the warnings and errors are on the marked lines."""
    lanewise.write(files)
    report = lanewise.json(".", "--level", "warning", *words)
    assert sorted(set(places(report))) == marked(files)
    assert report["analysed"] == entry_points
    return report


def failure(lanewise, *words):
    (only,) = lanewise.json(*words, status=2)["failures"]
    return only


@pytest.mark.quick
def test_every_version_of_opengl(lanewise):
    files = {
        "webgl1.frag": f"""#ifdef GL_ES
precision mediump float;
#endif
#extension GL_OES_standard_derivatives : require
uniform sampler2D image, texture, sampler;
varying vec2 uv;
mat2 inverse(mat2 m) {{ return m; }}
float round(float x) {{ return floor(x + 0.5); }}
void main() {{
    vec4 sample = texture2D(texture, inverse(mat2(1.0)) * uv);
    sample += texture2D(sampler, uv) * round(uv.x);
    {SAMPLE.format("sample", "texture2D")}
    gl_FragColor = sample;
}}
""",
        "es100.frag": f"""#version 100
uniform sampler2D image;
varying highp vec2 uv;
void main() {{
#if defined(GL_ES) && __VERSION__ == 100
    {SAMPLE.format("gl_FragData[0]", "texture2D")}
#else
    {SAMPLE.format("gl_FragData[0]", "texture2D").replace("// here", "")}
#endif
}}
""",
        "es300.vert": """// WebGL wants the version first, and so may a host that trims this.
#version 300 es
uniform vec4 rows[64];
void main() { gl_Position = rows[gl_VertexID] + rows[1]; } // here
""",
        "fixed.vp": """#version 120
attribute float bone;
varying vec3 lit;
void main() {
    lit = gl_NormalMatrix * gl_Normal * gl_LightSource[0].diffuse.rgb;
    gl_TexCoord[0] = gl_TextureMatrix[int(bone)] * gl_MultiTexCoord0; // here
    gl_FrontColor = gl_Color;
    gl_Position = ftransform();
}
""",
        "shadow.fp": f"""#version 150 compatibility
#pragma optimize off
uniform sampler2DShadow depth;
struct Material {{ sampler2D image; float gloss; }};
uniform Material material;
layout(shared) uniform Block {{ float bias; }};
in vec2 uv;
void main() {{
    gl_FragColor = shadow2D(depth, vec3(uv, bias)).rrrr * gl_Fog.color * material.gloss;
    {SAMPLE.format("gl_FragColor", "texture").replace("image", "material.image")}
}}
""",
        "vulkan.frag": """#version 400
layout(set = 0, binding = 0) uniform texture2D image;
layout(set = 0, binding = 1) uniform sampler nearest;
layout(location = 0) out vec4 colour;
void main() { colour = texture(sampler2D(image, nearest), vec2(0)); }
""",
    }
    report = check(lanewise, files, 6)
    (fixed,) = [f for f in report["findings"] if f["file"] == "fixed.vp"]
    assert "`gl_TextureMatrix` is" in fixed["message"]
    assert "lanewise_" not in str(report["findings"])


def test_an_error_is_placed_and_worded_as_in_the_users_file(lanewise):
    source = (
        "#version 110\nfloat trunc(float x) { return x; }\nvoid main() {\n gl_FragColor = sample;"
    )
    lanewise.write({"a.frag": source + "\n float sample; }\n"})
    error = failure(lanewise, "a.frag")
    assert error["location"]["line"] == 4
    assert "'sample' : undeclared" in error["reason"]


def test_lines_stay_after_an_include_that_a_condition_leaves_out(lanewise):
    skipped = (
        '#version 450\n#include "a.glsl"\n#if 0\n#include "a.glsl"\n#endif\n#include "a.glsl"\n'
    )
    source = VERTEX.replace("#version 450\n", skipped).replace("]; }\n", "]; } // here\n")
    check(lanewise, {"a.vert": source, "a.glsl": "#pragma once\nconst int once = 1;\n"}, 1)


def test_an_engines_own_spelling_of_include(lanewise):
    spellings = [
        '#import "lib/shade.glsl"',
        "#moj_import <shade.glsl>",
        '#pragma include("lib/shade.glsl")',
        "#include lib/shade.glsl",
        "@include shade.glsl",
        "AppInclude(lib/shade.glsl)",
    ]
    files = {
        f"a{i}.frag": f"#version 330\n{line}\nvoid main() {{ shade(); }}\n"
        for i, line in enumerate(spellings)
    }
    files["lib/shade.glsl"] = f"""uniform sampler2D image; in vec2 uv; out vec4 colour;
void shade() {{
    {SAMPLE.format("colour", "texture")}
}}"""
    files["call.vert"] = """#version 330
void include(float x) {}
void main() {
    include(gl_Position.x);
}"""
    check(lanewise, files, len(spellings) + 1)


def test_a_header_without_a_guard_is_read_once_only_if_it_must_be(lanewise):
    files = {
        "light.glsl": "struct Light { vec3 at; };\n",
        "shadow.glsl": '#include "light.glsl"\n',
        "once.vert": '#version 330\n#include "shadow.glsl"\n#include "light.glsl"\n'
        "void main() { gl_Position = vec4(Light(vec3(1)).at, 1); }\n",
        "light.hlsli": "Texture2D pages[8];\nfloat4 get(uint i) {\n"
        "    return pages[i].Load(0); // here\n}\n",
        "once.hlsl": '#include "light.hlsli"\n#include "light.hlsli"\n'
        "float4 main(uint i : I) : SV_Target { return get(i); }\n",
        "getter.glsl": "float NAME() { return 1.0; }\n#undef NAME\n",
        "twice.vert": '#version 330\n#define NAME a\n#include "getter.glsl"\n#define NAME b\n'
        '#include "getter.glsl"\nvoid main() { gl_Position = vec4(a() + b()); }\n',
    }
    check(lanewise, files, 3)


def test_a_suffix_that_other_languages_share(lanewise):
    quoted = 'const string Source = @"\n' + VERTEX + '";\n'
    files = {
        "a.vs": VERTEX.replace("]; }\n", "]; } // here\n"),
        "a.fs": "varying vec4 tint;\nvoid main() { gl_FragColor = tint; }\n",
        "a.cs": "#version 430\nlayout(local_size_x = 64) in;\nvoid main() {}\n",
        "Program.fs": "module Program\nlet main argv = 0\n",
        "Host.cs": f"using System;\nclass Host {{ {quoted} }}\n",
        "Lit.shader": 'Shader "Lit" { GLSLPROGRAM\nvoid main() {}\nENDGLSL }\n',
    }
    report = check(lanewise, files, 3)
    assert sorted(s["file"] for s in report["skipped"]) == ["Host.cs", "Lit.shader"]


def test_the_stage_is_told_from_what_a_shader_uses(lanewise):
    sources = {
        "blit_ms": ("pixel", "in vec4 a; out vec4 b; void main() { b = a; }"),
        "shadow_mesh": ("vertex", "in vec4 a; void main() { gl_Position = a; }"),
        "before_vs": ("vertex", "in vec4 a; out vec4 b; void main() { b = a; }"),
        "emit": (
            "geometry",
            "layout(points) in; layout(points, max_vertices = 1) out;\n"
            "void main() { gl_Position = vec4(0); EmitVertex(); }",
        ),
        "control.cs": (
            "hull",
            "layout(vertices = 3) out; void main() { gl_TessLevelOuter[0] = 1; }",
        ),
        "port": (
            "compute",
            "layout(local_size_x = 64) in; void mainImage(out vec4 c) { c = vec4(iTime); }\n"
            "void main() { vec4 c; mainImage(c); }",
        ),
        "patch": ("domain", "layout(quads) in; void main() { gl_Position = gl_TessCoord.xyzz; }"),
    }
    for name, (stage, text) in sources.items():
        path = name if "." in name else f"{name}.glsl"
        lanewise.write({path: f"#version 450\n{text}\n"})
        told = re.search(r"stage=(\w+)", lanewise("ir", path).stdout)
        assert (told[1] if told else "compute") == stage, name


TABLE = "uniform vec4 rows[64];\n"
TO_POSITION = "in int row;\nvoid main() { gl_Position = rows[row]; } // here\n"
TO_COLOUR = "flat in int row;\nout vec4 colour;\nvoid main() { colour = rows[row]; } // here\n"


@pytest.mark.quick
def test_several_stages_in_one_file(lanewise):
    own = f"#version 450\n{TABLE}"
    files = {
        "retro.slang": f'{own}#pragma parameter GAIN "Gain, it\'s" 1.0 0.0 2.0 0.1\n'
        '#pragma include_optional "absent.cfg"\n#pragma include_optional "present.cfg"\n'
        f'#pragma stage vertex\n#include "both.h"\n{TO_POSITION}#include "fragment.inc"\n',
        "present.cfg": "const int present = 1;\n",
        "both.h": "const int both = present;\n",
        "fragment.inc": f'#pragma stage fragment\n#include "both.h"\n{TO_COLOUR}',
        "typed.glsl": f"#type vertex\n{own}{TO_POSITION}#type fragment\n{own}{TO_COLOUR}",
        "macros.glsl": f"{own}#if defined(COMPILING_VS)\n{TO_POSITION}"
        f"#elif defined(COMPILING_FS)\n{TO_COLOUR}#endif\n",
        "otherwise.glsl": f"{own}#ifndef VERTEX\n{TO_COLOUR}#else\n{TO_POSITION}#endif\n",
        "lit.vert": f"{own}#ifdef VERTEX_LIT\nvoid main() {{}}\n#else\n{TO_POSITION}#endif\n",
    }
    check(lanewise, files, 9)
    assert places(lanewise.json("retro.slang", "-T", "frag")) == [("fragment.inc", 5)]
    assert places(lanewise.json("macros.glsl", "-D", "COMPILING_VS")) == [("macros.glsl", 5)]


def test_a_macro_that_names_the_stage_is_the_hosts(lanewise):
    def vertex(condition, then=TO_POSITION, otherwise="void main() {}\n"):
        return f"#version 450\n{TABLE}#if {condition}\n{then}#else\n{otherwise}#endif\n"

    unmarked = TO_POSITION.replace("// here", "")
    files = {
        "tested.vert": vertex("defined(STAGE_VERTEX) && !STAGE_FRAGMENT"),
        "feature.vert": vertex("defined(VERTEX_LIT)", unmarked),
        "constant.vert": vertex("STAGE == STAGE_VERTEX"),
        "stale.vert": vertex("VERTEX", "no longer compiles\n", TO_POSITION),
    }
    (assumed,) = [a for a in check(lanewise, files, 4)["assumptions"] if "host" in str(a)]
    assert "`STAGE_VERTEX`" in str(assumed)
    assert lanewise.json("tested.vert", "-D", "STAGE_FRAGMENT=0")["findings"] == []
    assert lanewise.json("--", "glslangValidator", "-V", "tested.vert")["findings"] == []


def test_a_bindless_handle_is_a_descriptor_index(lanewise):
    source = """#version 460
#extension GL_ARB_bindless_texture : require
layout(bindless_sampler) uniform;
layout(binding = 3) uniform samplerCube sky;
uniform int chosen;
struct Material { sampler2D albedo, normals; uvec2 raw; };
layout(binding = 0) buffer Materials { Material materials[]; };
flat in int material;
in vec3 at;
out vec4 colour;
vec4 fetch(samplerCube map) { return texture(map, at); }
void main() {
    sampler2D map = materials[chosen].normals;
    colour = fetch(sky) + texture(map, at.xy) / textureSize(map, 0).x * textureQueryLevels(sky);
    colour += texture(materials[material].albedo, at.xy); // here
    colour += texelFetch(isampler3D(materials[material].raw), ivec3(at), 0); // here
}
"""
    report = check(lanewise, {"a.frag": source}, 1)
    assert {f["rule"] for f in report["findings"]} == {"non-uniform-resource-index"}
    assert [f["expression"] for f in report["findings"]] == [
        "materials[material].albedo",
        "isampler3D(materials[material].raw)",
    ]
    assert all(f["message"].startswith("the texture handle `") for f in report["findings"])
    assert all("GL_NV_gpu_shader5" in str(f["help"]) for f in report["findings"])
    for invented in ("lanewise_", "bindless_sampler", "(handle)", "nonuniformEXT", "binding 0"):
        assert invented not in str(report["findings"])
    # NVIDIA's extension lets handles differ between lanes.
    allowed = source.replace(": require", ": require\n#extension GL_NV_gpu_shader5 : require")
    check(lanewise, {"a.frag": allowed.replace("// here", "")}, 1)


def test_godots_versions_are_permutations(lanewise):
    source = """#[versions]
plain = "#define ROW 0";
varied = "#define VARIED\\n#define ROW gl_LocalInvocationIndex";

#[compute]
#version 450
#VERSION_DEFINES
layout(local_size_x = 64) in;
layout(binding = 0) uniform Table { vec4 rows[64]; };
layout(binding = 1) buffer Result { vec4 result[]; };
void main() { result[gl_LocalInvocationIndex] = rows[ROW]; } // here
"""
    report = check(lanewise, {"a.glsl": source}, 2)
    assert report["permutations"] == 2
    assert "-D VARIED -D ROW=gl_LocalInvocationIndex" in report["findings"][0]["command"]
    assert lanewise.json("a.glsl", "-D", "ROW=1")["findings"] == []


def test_shadertoy(lanewise):
    image = """void mainImage(out vec4 colour, in vec2 at)
{
    vec2 uv = at / iResolution.xy;
    colour = texture(iChannel1, vec3(uv, iTime));
    if (iTime > 1.0) colour += texture(iChannel0, uv * uv.y);
    if (uv.x > 0.5) colour += fetch(iChannel0, uv);
}
"""
    files = {
        "sea/Image.glsl": image,
        "sea/Common.glsl": "vec4 fetch(sampler2D s, vec2 uv) {\n"
        " return texture(s, uv * uv.y); // here\n}",
        "sea/Sound.glsl": "vec2 mainSound(int at, float time) { return vec2(time * iSampleRate); }",
        "own.frag": "uniform float iTime;\n"
        "void mainImage(out vec4 c, vec2 at) { c = iMouse * iTime; }",
    }
    report = check(lanewise, files, 3)
    assert report["findings"][0]["entry_points"] == ["mainImage"]
    assert report["skipped"] == []
    lanewise.write({"sea/Image.glsl": image.replace("iTime > 1.0", "iTim > 1.0")})
    assert failure(lanewise, "sea/Image.glsl")["location"]["line"] == 5


def test_three_js_declares_what_the_shader_does_not(lanewise):
    vertex = f"""{TABLE}uniform mat4 viewMatrix;
void main() {{
    vec4 color = rows[int(uv.x)]; // here
    gl_Position = projectionMatrix * viewMatrix * vec4(position, 1.0) + color;
}}
"""
    pixel = "void main() {\n gl_FragColor = cameraPosition.xyzz;\n#include <colorspace_fragment>\n}"
    report = check(lanewise, {"vertex.glsl": vertex, "fragment.glsl": pixel}, 2)
    assert [s["file"] for s in report["skipped"]] == ["fragment.glsl"]


KERNELS = """#pragma kernel Safe NAME=Safe LIMIT=0
#pragma kernel Early NAME=Early LIMIT=id // leaves early
#pragma multi_compile_local _ SYNC
RWStructuredBuffer<float> values;
uint count;
groupshared float tile[128];
[numthreads(128, 1, 1)]
void NAME(uint id : SV_DispatchThreadID, uint slot : SV_GroupIndex)
{
    if (LIMIT >= count) return;
    tile[slot] = values[id];
#if SYNC && defined(SHADER_API_D3D11)
    GroupMemoryBarrierWithGroupSync(); // here
#endif
    values[id] = tile[slot];
}
"""


def test_unitys_kernels_and_keywords(lanewise):
    report = check(lanewise, {"a.compute": KERNELS}, 4)
    (found,) = report["findings"]
    assert (found["rule"], found["entry_points"]) == (BARRIER, ["Early"])
    again = lanewise.json(*found["command"].split()[2:])
    assert (again["analysed"], places(again)) == (1, places(report))
    assert lanewise.json("a.compute", "-D", "SHADER_API_METAL")["findings"] == []


def test_unity_has_direct3d_9s_samplers(lanewise):
    source = """#pragma kernel Fill
sampler2D table;
samplerCUBE_half sky;
float4 rows[64];
RWStructuredBuffer<float4> values;
float4 Look(sampler2D from, float at) { return tex2Dlod(from, float4(at, 0, 0, 0)); }
float4 ForPixels(float2 at) { return tex2D(table, at); }
[numthreads(64, 1, 1)] void Fill(uint id : SV_DispatchThreadID)
{
    values[id] = rows[(uint)Look(table, 0.5).x] + texCUBElod(sky, float4(id, 0, 1, 0));
    values[id] += rows[(uint)Look(table, id).x]; // here
}
"""
    (found,) = check(lanewise, {"a.compute": source}, 1)["findings"]
    assert found["column"] == 19


def test_too_many_keywords_are_each_checked_alone(lanewise):
    modes = "".join(f"MODE_{i} = false\n" for i in range(5))
    source = f"#[modes]\nonly =\n#[specializations]\n{modes}#[vertex]\n{TABLE}in int row;\n"
    source += "void main() {\n#ifdef MODE_4\n gl_Position = rows[row]; // here\n#endif\n}\n"
    report = check(lanewise, {"a.glsl": source}, 6)
    assert "most combinations" in report["skipped"][0]["message"]


def test_unitys_headers_come_from_its_packages_or_from_stand_ins(lanewise):
    def kernel(include, value):
        return (
            f'#pragma kernel Fill\n#include "{include}"\nRWStructuredBuffer<float> values;\n'
            f"[numthreads(64, 1, 1)] void Fill(uint id : SV_DispatchThreadID)\n"
            f"{{ values[id] = {value}; }}\n"
        )

    pipelines = "Packages/com.unity.render-pipelines"
    files = {
        "Assets/old.compute": kernel("UnityCG.cginc", "Linear01Depth(_Time.y * UNITY_PI)"),
        "Assets/universal.compute": kernel(
            f'{pipelines}.core/ShaderLibrary/Color.hlsl"\n'
            f'#include "{pipelines}.universal/ShaderLibrary/Core.hlsl',
            "Luminance(GetCameraPositionWS()) * Sq(PI)",
        ),
        "Assets/cached.compute": kernel("Packages/com.example.noise/Table.hlsl", "Row(id)"),
        "Library/PackageCache/com.example.noise@1.2/Table.hlsl": "float4 rows[64];\n"
        "float Row(uint i) { return rows[i].x; } // here\n",
    }
    report = check(lanewise, files, 3)
    assert report["findings"][0]["rule"] == INDEX
    assert "stand-ins" in lanewise("check", "Assets/old.compute").stdout
    assert "stand-ins" not in lanewise("check", "Assets/cached.compute").stdout


def test_slang_with_a_version_line_has_glsls_names(lanewise):
    source = """#version 460
RWStructuredBuffer<float> values;
[shader("compute")] [numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID) { values[id] = mix(vec2(values[id]), vec2(1), 0.5).x; }
"""
    check(lanewise, {"a.slang": source}, 1)


def test_other_formats_are_told_how_to_become_spirv(lanewise):
    advice = {
        "a.wgsl": "naga -g",
        "a.dxil": "dxil-spirv",
        "a.usf": "r.Dump",
        "a.metal": "came from",
    }
    lanewise.write({"a.vert": VERTEX, **dict.fromkeys(advice, "kernel void k() {}")})
    skipped = {s["file"]: s["message"] for s in lanewise.json(".")["skipped"]}
    for name, words in advice.items():
        assert words in skipped[name]
        assert words in failure(lanewise, name)["reason"]


def test_a_fetched_glslang_takes_what_the_old_one_rejects(lanewise, tmp_path):
    real = shutil.which("glslangValidator")
    script(
        tmp_path / "bin/glslang",
        '[ "$1" = --version ] && echo "Glslang Version: 11:12.0.0" && exit\n'
        "echo \"ERROR: a.vert:1: '#extension' : extension not supported: GL_EXT_new\"; exit 2",
    )
    script(
        tmp_path / "bin/micromamba",
        f'mkdir -p "$5/bin" && ln -s {real} "$5/bin/glslang" && echo "$@" > "$5/asked"',
    )
    lanewise.write({"a.vert": VERTEX})
    lanewise.environment.update(
        PATH=f"{tmp_path}/bin:{lanewise.environment['PATH']}", XDG_DATA_HOME=f"{tmp_path}/data"
    )
    said = lanewise("doctor", "--install", "glslang").stdout
    assert re.search(r"rejects goes to .*/data/lanewise/glslang/bin/glslang", said)
    assert "conda-forge glslang" in (tmp_path / "data/lanewise/glslang/asked").read_text()
    assert places(lanewise.json("a.vert")) == [("a.vert", 4)]
    # One that the user has chosen is never passed over.
    chosen = lanewise("check", "a.vert", status=2, LANEWISE_GLSLANG=tmp_path / "bin/glslang")
    assert "GL_EXT_new" in chosen.stderr and "name a current one" in chosen.stderr
