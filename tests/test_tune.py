"""`lanewise tune`, and the same fixes in SARIF and the editor. tests/unit has each edit's forms."""

import json
import os
import signal
import subprocess
import time

import pytest
from conftest import LANEWISE, VERTEX
from lsp_client import Client
from test_integrations import check_sarif

# ldmatrix needs rows that are aligned to 16 bytes.
FRAGMENTS = """__global__ void fragments(const short *in, unsigned *__restrict__ out)
{
\t__shared__ __align__(16) short tile[32][64]; // caf\xe9
\tfor (int r = 0; r < 8; r++)
\t\t((int4 *)tile[threadIdx.x])[r] = ((const int4 *)in)[r * 32 + threadIdx.x];
\t__syncthreads();
\tunsigned a, b, c, d, at = __cvta_generic_to_shared(&tile[threadIdx.x][0]);
\tasm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
\t             : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(at));
\tout[blockIdx.x * 32 + threadIdx.x] = a ^ b ^ c ^ d;
}
"""

COLUMNS = """#define TILE 32
__global__ void columns(const float *__restrict__ in, float *__restrict__ out)
{
    __shared__ float tile[TILE][TILE];
    int i = blockIdx.x * TILE * TILE + threadIdx.y * TILE + threadIdx.x;
    tile[threadIdx.y][threadIdx.x] = in[i];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < 4; k++) sum += tile[threadIdx.x][threadIdx.y ^ k];
    out[i] = sum * 0.3;
}
"""

PROGRAM = """#include <cstdio>
#define WIDTH 8
#define BIAS 1
__global__ void shift(const int *in, int *out, int n)
{
    int i = blockIdx.x * WIDTH + threadIdx.x;
    if (i < n) out[i] = in[i] + BIAS;
}
__global__ void twice(const int *in, int *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 2 * in[i];
}
int main()
{
    const int n = 100003;
    int *data, wrong = 0;
    cudaMallocManaged(&data, n * sizeof(int));
    for (int i = 0; i < n; i++) data[i] = i;
    shift<<<(n + WIDTH - 1) / WIDTH, WIDTH>>>(data, data, n);
    twice<<<(n + 7) / 8, 8>>>(data, data, n);
    cudaDeviceSynchronize();
    for (int i = 0; i < n; i++) wrong += data[i] != 2 * (i + 1);
    return wrong != 0;
}
"""


def tune(lanewise, *words):
    return json.loads(lanewise("tune", *words, "--format=json", status=0).stdout)["tuning"]


def outcomes(tuning):
    return {attempt["title"]: attempt["outcome"] for attempt in tuning["attempts"]}


def apply(lanewise, patch):
    subprocess.run(["patch", "-s", "-p1"], cwd=lanewise.folder, input=patch, check=True)


@pytest.mark.long
def test_padding_keeps_rows_aligned_in_a_header_as_it_is_saved(lanewise):
    saved = b"\xef\xbb\xbf" + FRAGMENTS.replace("\n", "\r\n").encode("latin-1")
    lanewise.write({"a b/tile.cuh": saved, "k.cu": '#include "a b/tile.cuh"\n'})
    header, launch = lanewise.folder / "a b/tile.cuh", ("k.cu", "--grid=2048", "--block=32")
    (step,) = tune(lanewise, *launch, "--patch=fix.diff")["steps"]
    assert header.read_bytes() == saved and not step["marked"]
    apply(lanewise, (lanewise.folder / "fix.diff").read_bytes())
    assert header.read_bytes() == saved.replace(b"[64]", b"[64 + 8]")
    after = lanewise.profile(*launch, "--no-advice")
    assert after["counts"]["shared_wavefronts"] == after["counts"]["shared_wavefronts_ideal"]
    assert after["estimates"]["duration_ns"] == pytest.approx(step["duration_ns"], rel=1e-3)


def test_a_change_of_rounding_is_kept_apart(lanewise):
    lanewise.write({"k.cu": COLUMNS})
    words = ("tune", "k.cu", "--grid=84", "--block=32,32", "--patch-all=all.diff")
    text = lanewise(*words, status=0).stdout
    assert "= rounding: results differ" in text
    apply(lanewise, text.encode())
    assert (lanewise.folder / "k.cu").read_text() == COLUMNS.replace("[TILE];", "[TILE + 1];")
    assert "* 0.3f;" in (lanewise.folder / "all.diff").read_text()


@pytest.mark.long
def test_the_launch_follows_a_macro_and_a_new_result_is_dropped(lanewise):
    lanewise.write({"app.cu": PROGRAM})
    tuning = tune(lanewise, "app.cu", "--kernel=shift", "--try=WIDTH=128", "--try=BIAS=1,2")
    step = tuning["steps"][0]
    assert tuning["launch"]["grid"] == [12501, 1, 1]
    assert (step["launch"]["grid"][0], step["launch"]["block"][0]) == (782, 128)
    assert not step["marked"] and not step["needs_launch"]
    assert "+#define WIDTH 128" in tuning["patch"]
    assert outcomes(tuning)["set `WIDTH` to 128, `BIAS` to 2"] == "differs"


@pytest.mark.long
def test_a_capture_gets_a_new_block_and_no_false_promise_of_no_aliasing(lanewise):
    lanewise.write({"app.cu": PROGRAM})
    lanewise("profile", "app.cu", "--kernel=twice", "--capture=launch", "--counts-only", "--")
    tuning = tune(lanewise, "launch", "--patch=safe.diff")
    assert {attempt["kind"] for attempt in tuning["attempts"]} == {"block-shape"}
    assert tuning["steps"][0]["assumes"] and (lanewise.folder / "safe.diff").read_text() == ""
    apply(lanewise, tuning["patch_all"].encode())
    assert (
        lanewise.profile("app.cu", "--kernel=twice", "--counts-only", "--", status=0)["block"][0]
        > 8
    )


@pytest.mark.long
def test_a_launch_whose_block_varies_is_left_to_the_user(lanewise):
    varying = "for (int b = 8; b <= 1024 && data[b]; b *= 2) twice<<<n / b, b>>>"
    lanewise.write({"app.cu": PROGRAM.replace("twice<<<(n + 7) / 8, 8>>>", varying)})
    step = tune(lanewise, "app.cu", "--kernel=twice", "--grid=4096", "--block=8")["steps"][0]
    assert step["kind"] == "block-shape" and step["needs_launch"] and not step["edits"]


@pytest.mark.long
def test_ctrl_c_gives_the_best_so_far(lanewise):
    lanewise.write({"k.cu": COLUMNS.replace("* 0.3", "+ UNUSED * 0")})
    values = ",".join(map(str, range(1, 200)))
    words = f"tune k.cu -DUNUSED=0 --try=UNUSED={values} --grid=84 --block=32,32 --format=json"
    cache = lanewise.folder / "cache"
    with subprocess.Popen(
        [lanewise.program, *words.split(), f"--cache-dir={cache}"],
        cwd=lanewise.folder,
        env=lanewise.environment,
        stdout=subprocess.PIPE,
    ) as process:
        while process.poll() is None and sum(len(names) for _, _, names in os.walk(cache)) < 12:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        tuning = json.loads(process.stdout.read())["tuning"]
    assert process.returncode == -signal.SIGINT
    assert tuning["stopped"] and set(outcomes(tuning).values()) == {"same-code"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a.vert", "shaders have no cycle model"),
        ("k.cu --try TILE", "NAME=A,B,C"),
        (
            "k.cu --try=A=1,2,3,4,5,6,7 --try=B=1,2,3,4,5,6,7 --try=C=1,2,3,4,5,6",
            "the limit is 256",
        ),
        ("k.cu --try TYLE=8", "does not mention `TYLE`"),
        ("k.cu --patch a.vert", "would replace the source file"),
        ("idle.cu", "writes nothing"),
    ],
)
def test_refusals(lanewise, words, message):
    lanewise.write({"a.vert": VERTEX, "k.cu": COLUMNS, "idle.cu": "__global__ void k() {}\n"})
    assert message in lanewise("tune", *words.split(), status=2).stderr


def test_sarif_has_the_fixes_of_a_saved_result(lanewise):
    lanewise.write({"k.cu": COLUMNS})
    lanewise("check", "k.cu", "--block=32,32", "--format=json", "-o", "saved.json")
    log = json.loads(lanewise("merge", "saved.json", "--format=sarif").stdout)
    check_sarif(log, "SarifLog")
    found = {}
    for result in log["runs"][0]["results"]:
        (fix,) = result["fixes"]
        (edit,) = fix["artifactChanges"][0]["replacements"]
        region = edit["deletedRegion"]
        before = COLUMNS.splitlines()[region["startLine"] - 1][: region["startColumn"] - 1]
        found[result["ruleId"]] = (
            before[-3:] + edit["insertedContent"]["text"],
            fix["properties"]["safe"],
        )
    assert found == {"shared-bank-conflict": ("ILE + 1", True), "accidental-fp64": ("0.3f", False)}


def test_a_code_action_mends_its_finding(lanewise):
    editor = Client([LANEWISE, "lsp", "--block=32,32"], lanewise.folder, lanewise.environment)
    editor.start()
    lanewise.write({"k.cu": COLUMNS})
    editor.edit("k.cu", COLUMNS)
    (found,) = (d for d in editor.diagnostics("k.cu") if d["code"] == "shared-bank-conflict")
    params = {"textDocument": editor.document("k.cu"), "range": found["range"], "context": {}}
    (action,) = (
        a for a in editor.ask("textDocument/codeAction", params)["result"] if a.get("isPreferred")
    )
    ((edit,),) = action["edit"]["changes"].values()
    editor.edit("k.cu", edit["newText"], edit["range"])
    assert [d["code"] for d in editor.diagnostics("k.cu")] == ["accidental-fp64"]
    assert editor.stop() == 0
