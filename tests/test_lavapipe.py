"""Compute shaders give the results that Mesa's lavapipe gives."""

import re
from pathlib import Path

import numpy as np
import pytest
from conftest import TESTS

PUSH, SPECIALISED, THREADS = 7, 5, 128
SHADER = TESTS / "kernels" / "results.comp"
VALUES = re.findall(r"PUT\((.*)\);", SHADER.read_text())
# The bits of lavapipe's vectors set its wave size.
SETTINGS = [
    (8, "linear", "repeat"),
    (4, "nearest", "mirror"),
    (8, "linear", "clamp"),
    (4, "linear", "border"),
]


@pytest.mark.parametrize(("wave", "filtering", "wrap"), SETTINGS)
def test_results_match(lanewise, wave, filtering, wrap):
    lanewise.tool("glslangValidator", "--target-env", "vulkan1.2", SHADER, "-o", "all.spv")
    if wave == 4:
        lanewise.tool("spirv-opt", "-O", "all.spv", "-o", "all.spv")
    rng = np.random.default_rng(2)
    shapes = {
        "Out": (len(VALUES), THREADS, 4),
        "In": (THREADS, 4),
        "Table": 64,
        "picture": (8, 16, 4),
        "sampled": (8, 16, 4),
    }
    sampler = (
        ["nearest", "linear"].index(filtering),
        ["repeat", "mirror", "clamp", "border"].index(wrap),
    )
    files = ["b0", "b1", "u", "i", "t{}{}".format(*sampler)]
    for (name, shape), file in zip(shapes.items(), files, strict=True):
        data = rng.uniform(-2, 2, shape).astype("f4")
        np.save(lanewise.folder / name, data)
        data.tofile(lanewise.folder / file)
    driver = next(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    environment = {"VK_ICD_FILENAMES": str(driver), "LP_NATIVE_VECTOR_WIDTH": str(32 * wave)}
    lanewise.tool(
        "vulkan_run",
        "all.spv",
        2,
        1,
        PUSH,
        SPECIALISED,
        *files,
        **environment,
        ASAN_OPTIONS="detect_leaks=0",
    )
    words = [f"--arg={name}=@{name}.npy" for name in shapes] + [
        f"--arg=pushed={PUSH}",
        f"--arg=special={SPECIALISED}",
    ]
    words += [
        "--save=Out=results.npy",
        "--save=picture=painted.npy",
        f"--sampler=sampled={filtering},{wrap}",
    ]
    lanewise("profile", "all.spv", "--grid", 2, "--wave", wave, *words)
    ours, theirs = (
        np.load(lanewise.folder / "results.npy"),
        np.fromfile(lanewise.folder / "b0", "f4").reshape(shapes["Out"]),
    )
    assert [
        v for n, v in enumerate(VALUES) if not np.allclose(ours[n], theirs[n], 1e-5, 1e-4)
    ] == []
    assert (
        np.load(lanewise.folder / "painted.npy").ravel() == np.fromfile(lanewise.folder / "i", "f4")
    ).all()
