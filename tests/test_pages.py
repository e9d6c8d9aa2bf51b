"""The report and the lab, in headless Chromium."""

import json
import math
import re

import numpy
import pytest
from conftest import LANEWISE, OPTIMISED, PIXEL, ROOT, Runner, script
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait
from test_hopper import gemm

TRANSPOSE = [ROOT / "examples" / "transpose.cu", "--grid", "8,8", "--block", "32,8"]
TRANSPOSE += ["--arg", "n=256"]
MARKUP = "</script><img src=x onerror=document.title=1><!--{{data}}&amp;"
COUNTER = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0, r32ui) uniform uimage2D picture;
layout(binding = 1) buffer Out { uint sums[]; };
void main() {
    ivec2 at = ivec2(gl_LocalInvocationIndex, 0);
    imageStore(picture, at, imageLoad(picture, at) + 1);
    if (at.x % 4 == 0)
        sums[at.x * 8] += 1;
}
"""


class Page:
    def __init__(self, driver, folder):
        self.driver, self.path = driver, folder / "page.html"

    def open(self, text, width=1200, scheme="light"):
        self.path.write_text(text)
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        media = {"prefers-color-scheme": scheme, "prefers-reduced-motion": "reduce"}
        features = [{"name": name, "value": value} for name, value in media.items()]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.driver.get(self.path.as_uri())

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        code = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.driver.execute_script(code, selector)

    def until(self, condition):
        return WebDriverWait(self.driver, 60, 0.05).until(lambda _: condition())

    def press(self, within, text):
        self.all(f"{within} button")[self.texts(f"{within} button").index(str(text))].click()

    def figure(self, within, name):
        return self.until(lambda: self.texts(f'{within} [data-figure="{name}"]'))[0]

    def number(self, within, name):
        return float(re.search(r"[\d.]+", self.figure(within, name).replace(",", ""))[0])

    def chosen(self, pane):
        return self.texts(f'[aria-label="{pane}"] [aria-selected="true"] span')[1:]

    def choose(self, pane, text):
        rows = f'[aria-label="{pane}"] .row'
        found = next(i for i, row in enumerate(self.texts(rows)) if text in row)
        self.driver.execute_script("arguments[0].click()", self.all(rows)[found])


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for word in "headless=new", "no-sandbox", "disable-gpu", "disable-dev-shm-usage":
        options.add_argument(f"--{word}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
    yield driver
    driver.quit()


@pytest.fixture
def page(browser, tmp_path):
    """Fails on a script's error, and on any request, which the page's policy would refuse."""
    yield Page(browser, tmp_path)
    assert browser.get_log("browser") == []


@pytest.fixture(scope="module")
def profile(in_tests):
    launch = in_tests.profile(*TRANSPOSE, "--tape", "--sweep", "warps")
    return in_tests("profile", *TRANSPOSE, "--format", "html").stdout, launch


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Made where NVIDIA's tools only fail."""
    folder = tmp_path_factory.mktemp("lab")
    for name in "nvcc", "nvdisasm", "cuobjdump", "ptxas":
        script(folder / "bin" / name, "exit 1")
    run = Runner(folder, folder / "cache", OPTIMISED)
    run.environment.update(PATH=str(folder / "bin"), CUDA_HOME=str(folder))
    return run("lab").stdout, json.loads(run("lab", "--format", "json").stdout)


def rough(number):
    return pytest.approx(number, rel=0.005)


def percent(share):
    return pytest.approx(100 * share, abs=0.501)


def busy(run):
    return run["estimates"]["cycles"] - run["estimates"]["launch_cycles"]


def slowdown(run, base):
    return pytest.approx(busy(run) / busy(base), abs=0.051)


def test_the_report_has_the_jsons_figures(page, profile):
    text, launch = profile
    page.open(text)
    estimates, stalls = launch["estimates"], launch["estimates"]["stalls"]
    assert [s.get_attribute("id") for s in page.all("section")][:2] == ["verdict", "advice"]
    assert page.number("#verdict", "cycles") == rough(estimates["cycles"])
    assert page.number("#verdict", "utilisation") == percent(estimates["issue_utilisation"])
    assert page.number("#advice", "gain") == percent(launch["advice"][0]["gain"])
    assert page.number("#occupancy", "useful") == estimates["useful_warps"]
    for name in "long_scoreboard", "barrier":
        assert page.number("#stalls", name) == percent(stalls[name] / sum(stalls.values()))
    for name in "warp_instructions", "shared_wavefronts", "global_load_sectors":
        assert page.number("#counts", name) == launch["counts"][name]
    dram = estimates["memory"]["dram"]
    assert page.number('[data-level="dram"]', "peak") == percent(dram["gbs"] / dram["peak_gbs"])
    assert "no roofline" in page.texts("#throughput")[0]


def test_the_roofline_has_a_point_for_each_level(page, lanewise):
    words = ROOT / "examples" / "saxpy.cu", "--grid=256", "--block=256", "--arg=a=2"
    page.open(lanewise("profile", *words, "--format=html").stdout)
    assert page.figure("#throughput", "arithmetic").startswith("FP32: ")
    levels = [point.get_attribute("data-level") for point in page.all("#throughput circle")]
    assert levels == ["l1", "l2", "dram"]


def test_choosing_in_one_pane_chooses_in_the_other(page, profile):
    text, launch = profile
    lines = {line["line"]: line for line in launch["lines"]}
    page.open(text)
    page.choose("Source", "= in[")
    assert page.chosen("Machine code")[1] in [i["text"] for i in lines[8]["instructions"]]
    assert (
        page.number("#details", "global_load_sectors") == lines[8]["counts"]["global_load_sectors"]
    )
    assert page.texts("#details .cache-lines span") == ["8"] * 4
    assert re.fullmatch("STS on line 8 → LDG.E on line 8", page.texts("#details .waits dd")[0])
    assert page.all(".arrows .lit")

    page.choose("Machine code", "LDS")
    assert page.chosen("Source")[0] == "13"
    assert page.texts("#details .queued") == ["32"]
    page.all('[aria-label="Source"]')[0].send_keys(Keys.HOME, Keys.ARROW_DOWN, Keys.ARROW_DOWN)
    assert page.chosen("Source")[0] == "3"
    page.all("#advice button")[0].send_keys(Keys.ENTER)
    assert page.chosen("Source")[0] == str(launch["advice"][0]["line"])


def test_the_tape_zooms_and_moves(page, profile):
    text, launch = profile
    cycles = [mark["cycle"] for mark in launch["estimates"]["tape"]]

    def caption(start, span):
        return f"Issued in {sum(start <= c < start + span for c in cycles)} of these {span} cycles."

    page.open(text)
    assert page.figure("#tape", "tape").startswith(caption(cycles[0], 512))
    page.press("#tape", "+")
    assert page.figure("#tape", "tape").startswith(caption(cycles[0] + 128, 256))
    page.all("#tape input")[0].send_keys(Keys.END)
    assert page.figure("#tape", "tape").startswith(caption(cycles[-1] - 255, 256))


def test_a_shaders_page_has_its_lanes_and_changes_no_result(page, lanewise):
    lanewise.write({"k.comp": COUNTER})
    words = ["--arg", "picture=u32[1,64]=0", "--arg", "Out=u32[512]=0", "--wave", "64"]
    words += ["--save", "picture=p.npy", "--save", "Out=s.npy"]
    page.open(lanewise("profile", "k.comp", *words, "--format", "html").stdout)
    assert set(numpy.load(lanewise.folder / "p.npy").flat) == {1}
    assert numpy.load(lanewise.folder / "s.npy").sum() == 16
    page.choose("Source", "+= 1")
    assert page.all("#details .lanes")[0].get_attribute("aria-label") == "16 of 64 lanes active"
    assert not page.all("#tape")


def test_annotations_by_entry_point(page, in_tests):
    words = ["annotate", "amd/hazards.cl", "--format"]
    report = json.loads(in_tests(*words, "json").stdout)
    page.open(in_tests(*words, "html").stdout)
    assert len(page.all("option")) == len(report["kernels"])
    for i, kernel in enumerate(report["kernels"]):
        Select(page.all("select")[0]).select_by_index(i)
        assert page.number("#verdict", "instructions") == kernel["instructions"]
    line = next(line for line in report["lines"] if line["control"] == "divergent-branch")
    names = [kernel["name"] for kernel in report["kernels"]]
    Select(page.all("select")[0]).select_by_index(names.index(line["entry_point"]))
    page.press("#verdict", f"line {line['line']}")
    assert page.figure("#details", "control") == "divergent branch"


@pytest.mark.quick
def test_costs_are_sorted_and_explained(page, lanewise):
    load = "buffer_load_dword v1, v0, s[0:3], 0 offen\ns_waitcnt vmcnt(0)\n"
    bodies = {"alu": "v_mul_f32 v1, v1, v1\n" * 9, "loads": load, "salu": "s_mov_b32 s4, 0\n" * 5}
    name = "<img src=x>.amdgcn"
    lanewise.write({name: "".join(f"{k}:\n{body}s_endpgm\n" for k, body in bodies.items())})
    page.open(lanewise("cost", name, "--target=gfx1030", "--format=html").stdout, 360)

    def order():
        return [text.removesuffix(f" in {name}") for text in page.texts("tbody button")]

    assert order() == ["alu", "salu", "loads"] and page.number("#details", "cycles") == 9
    assert page.driver.execute_script("return document.documentElement.scrollWidth") <= 360
    page.press("thead", "scalar")
    assert order()[0] == "salu"
    page.press("thead", "scalar")
    assert order()[-1] == "salu"
    page.press("tbody", f"loads in {name}")
    assert page.texts("#details code") == [load.splitlines()[0]] and not page.all("img")


def test_findings_and_failures(page, lanewise):
    lanewise.write(
        {"a.hlsl": PIXEL.replace("\n", "\r\n").encode("utf-16"), "b.frag": "void main() { x; }"}
    )
    page.open(lanewise("check", ".", "--format", "html", status=2).stdout)
    (finding,) = lanewise.json(".", status=2)["findings"]
    assert page.texts("#findings p") == ["warning" + finding["message"].replace("`", "")]
    assert page.chosen("Source") == ["3", PIXEL.splitlines()[2]]
    assert "b.frag" in page.texts("#failures")[0]


@pytest.mark.parametrize("command", ["check", "annotate", "profile"])
def test_users_text_stays_text(page, lanewise, command):
    line = f"__global__ void k(int *v) {{ v[threadIdx.x * 64] += 1; }} // {MARKUP}"
    name = "<img src=x onerror=alert(1)>.cu"
    lanewise.write({name: line})
    page.open(lanewise(command, name, "--block", "32", "--format", "html").stdout)
    assert page.chosen("Source") == ["1", line]
    assert page.texts("#details h3")[0] == f"{name}:1"
    assert (len(page.all("img")), len(page.all("script"))) == (0, 2)


def test_a_long_listing_keeps_few_rows(page, lanewise):
    lanewise.write({"k.sass": "FADD R0, R0, R1 ;\n" * 20000 + "EXIT ;\n"})
    page.open(lanewise("annotate", "k.sass", "--format", "html").stdout)
    page.all('[aria-label="Machine code"]')[0].send_keys(Keys.END)
    assert page.chosen("Source") == ["20001", "EXIT ;"]
    assert len(page.all(".row")) < 100


@pytest.mark.parametrize("which", ["profile", "lab"])
def test_phones_and_dark(page, request, which):
    backgrounds = set()
    for scheme in "light", "dark":
        page.open(request.getfixturevalue(which)[0], 360, scheme)
        page.until(lambda: page.all("svg.drawing"))
        assert page.driver.execute_script("return document.documentElement.scrollWidth") <= 360
        backgrounds.add(page.all("body")[0].value_of_css_property("background-color"))
    assert len(backgrounds) == 2


def test_lab_divergence(page, lab):
    page.open(lab[0])
    runs = lab[1]["runs"]
    for ways in 1, 2, 4, 8:
        page.press('#paths [aria-label="Ways"]', ways)
        assert page.number("#paths", "cycles") == rough(busy(runs[f"paths/{ways}/0"]))
    page.press("#paths", "Serialise")
    page.until(lambda: not page.all("#paths .waiting"))
    counts = runs["paths/8/0"]["counts"]
    share = counts["thread_instructions"] / counts["warp_instructions"] / 32
    assert page.number("#paths", "useful work") == percent(share)
    assert share == pytest.approx(1 / 8, abs=0.01)
    assert [row.get_attribute("aria-label") for row in page.all("#paths .lanes")] == [
        "4 of 32 lanes active"
    ] * 8
    page.press('#paths [aria-label^="Neighbours"]', 32)
    assert (page.number("#paths", "active"), page.number("#paths", "slowdown")) == (32, 1)


def test_the_report_has_a_timeline_for_each_role(page, lanewise):
    words = gemm(lanewise, "h100", steps=16)[0]
    roles = lanewise.profile(*words)["estimates"]["pipeline"]["roles"]
    page.open(lanewise("profile", *words, "--format=html").stdout)
    assert len(page.all("#pipeline .timeline span")) == sum(len(r["timeline"]) for r in roles)
    assert page.number("#pipeline", "mbarrier") == percent(roles[0]["shares"]["mbarrier"])


def test_lab_scoreboard(page, lab):
    page.open(lab[0])
    runs = lab[1]["runs"]
    used = [runs[f"load-then-use/{warps}"]["estimates"]["issue_utilisation"] for warps in (1, 3)]
    assert used[0] < 0.5 < 0.9 < used[1]
    assert page.number("#hiding", "issue slots used") == percent(used[0])
    page.until(lambda: any("long_scoreboard" in text for text in page.texts("#hiding svg text")))
    page.press("#hiding", 3)
    assert page.number("#hiding", "issue slots used") == percent(used[1])
    page.until(lambda: {"warp 0", "warp 2"} <= set(page.texts("#hiding svg text")))
    for label, kernel in ("One by one", "one_by_one"), ("Eight at once", "eight_at_once"):
        page.press("#chain", label)
        alone = runs[f"{kernel}/alone"]["estimates"]["issue_utilisation"]
        assert page.number("#chain", "needed") == math.ceil(1 / alone)
        assert (
            page.number("#chain", "useful") == runs[f"{kernel}/card"]["estimates"]["useful_warps"]
        )


def test_lab_dictionary(page, lab):
    page.open(lab[0])
    runs = lab[1]["runs"]
    costs = {
        "Data": percent(1 - runs["load-then-use/1"]["estimates"]["issue_utilisation"]),
        "Structural": slowdown(runs["shared/32"], runs["shared/1"]),
        "Control": slowdown(runs["paths/2/0"], runs["paths/1/0"]),
    }
    for hazard, cost in costs.items():
        page.press("#hazards", hazard)
        assert page.number("#hazards", "cost") == cost
    before = page.figure("#hazards", "now")
    page.press("#hazards", "Play")
    page.driver.execute_script("document.getElementById('hazards').scrollIntoView()")
    page.until(lambda: page.figure("#hazards", "now") != before and page.all(".pipeline .later"))


def test_lab_memory(page, lab):
    page.open(lab[0])
    runs = lab[1]["runs"]
    page.press("#table", 8)
    assert page.number("#table", "replays") == 7
    assert page.number("#table", "slowdown") == slowdown(runs["table/8"], runs["table/1"])
    for stride, sectors, wavefronts in (1, 4, 1), (4, 16, 4), (32, 32, 32), (33, 32, 1):
        page.press("#stride", stride)
        assert runs[f"global/{stride}"]["counts"]["global_load_sectors"] == sectors
        assert page.number("#stride", "sectors") == sectors
        assert len(page.all("#stride .cells span:not(.idle)")) == sectors
        assert page.number("#stride", "wavefronts") == wavefronts
    for label, name, lines in ("Off", "plain", 64), ("On", "swizzled", 4):
        page.press("#scratch", label)
        assert page.number("#scratch", "lines") == lab[1]["scratch"][name]["lines"] == lines


def test_lab_false_suspects(page, lab, lanewise):
    page.open(lab[0])
    page.press("#spellings", "?: against min")
    left = lab[1]["suspects"]["min"]["comparison"]["left"]
    assert page.number("#spellings", "instructions") == left["instructions"]
    assert all("IMNMX" in code for code in page.texts("#spellings pre"))
    page.all("#lop3 button")[6].send_keys(Keys.SPACE)
    shown = f"{page.figure('#lop3', 'table')} = {page.figure('#lop3', 'expression')}"
    assert shown == lanewise("lop3", "0xc0").stdout.splitlines()[0]


@pytest.mark.long
def test_the_labs_commands_run(lab, lanewise):
    lanewise.write(
        {"kernel.cu": "__global__ void k(int *v) { v[blockIdx.x * 256 + threadIdx.x] += 1; }"}
    )
    commands = re.findall(r"<pre>lanewise (.*)</pre>", lab[0])
    assert len(commands) == 5
    for command in commands:
        assert lanewise(*command.split(), status=0).stdout


def test_the_labs_binary_is_of_its_source(lanewise):
    """Releases of nvcc differ in their code, so this compares what the kernels do."""
    lanewise.tool(ROOT / "scripts" / "lab-kernels", lanewise.folder, LANEWISE=LANEWISE)
    files = "lab.cubin", ROOT / "src/lab/kernels/lab.cubin", ROOT / "src/lab/kernels/lab.sass"
    names = [{k["name"] for k in lanewise.json(file)["kernels"]} for file in files]
    assert names[0] == names[1] == names[2]
    words = ["--kernel", "shared_stride", "--block", "32", "--arg", "auto", "--arg", "4"]
    fresh, kept = (lanewise.profile(file, *words, "--arg", "8")["counts"] for file in files[:2])
    assert fresh["shared_wavefronts"] == kept["shared_wavefronts"] == 32


def test_a_programs_kernels_are_ranked_and_chosen(lanewise, page):
    program = """__global__ void light(float *v) { v[threadIdx.x] = 1; }
__global__ void heavy(float *v) { for (int i = 0; i < 500; i++) v[threadIdx.x] = sinf(v[i % 32]); }
int main() { float *v; cudaMalloc(&v, 128); light<<<1, 32>>>(v); light<<<1, 32>>>(v);
    heavy<<<1, 32>>>(v); }"""
    lanewise.write({"a.cu": program})
    page.open(lanewise("profile", "--format=html", "a.cu", "--").stdout)
    assert page.texts(".ranking button") == ["heavy", "light"]
    assert "Launches: 2, in 1 shape" in page.texts(".ranking li")[1]
    page.press(".ranking", "light")
    assert Select(page.all("select")[0]).first_selected_option.text.startswith("light")


def test_a_profile_shows_its_races(page, lanewise):
    lanewise.write({"counter.comp": COUNTER})
    page.open(lanewise("profile", "counter.comp", "--grid=2", "--format=html", status=1).stdout)
    assert "2 findings in 2 of 2 blocks" in page.texts("#findings")[0]
    assert "races with" in page.texts("#findings li")[1]
    page.all("#findings li > button")[1].click()
    assert "sums[at.x * 8] += 1;" in "".join(page.chosen("Source"))
