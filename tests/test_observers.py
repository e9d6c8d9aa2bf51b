"""An observer of the interpreter is told of every access, barrier and fence, in their order."""

SHADER = """#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint data[]; };
layout(binding = 1, r32ui) uniform uimage2D picture;
shared uint tile[8];
void main() {
    uint i = gl_LocalInvocationIndex;
    tile[7 - i] = i;
    memoryBarrierBuffer();
    barrier();
    if (i % 4 == 1) atomicAdd(data[i], tile[i]);
    imageStore(picture, ivec2(i, 0), uvec4(1));
}
"""
KERNEL = """
__global__ void stride(int *v, int n) {
    #pragma unroll 1
    for (int i = 0; i < n; i++) v[2 * i + threadIdx.x] = i;
    __threadfence();
}
"""


def test_events_of_a_shader(lanewise):
    lanewise.write({"a.comp": SHADER})
    arguments = ["Data=u32[8]=0", "picture=u32[1,6]=0"]
    block = [
        "warp 0 store shared 4 0@28 1@24 2@20 3@16",
        "warp 0 fence f",
        "warp 0 waits 0",
        "warp 1 store shared 4 0@12 1@8 2@4 3@0",
        "warp 1 fence f",
        "warp 1 waits 0",
        "barrier 0 opens",
        "warp 1 fence f",  # the last warp to arrive keeps its turn, and passes the barrier first
        "warp 1 diverges 2",
        "warp 1 load shared 4 1@20",
        "warp 1 atomic global 4 1@20",
        "warp 1 store descriptor 4 0@16 1@20",  # the other two lanes are outside the image
        "warp 0 fence f",
        "warp 0 diverges 2",
        "warp 0 load shared 4 1@4",
        "warp 0 atomic global 4 1@4",
        "warp 0 store descriptor 4 0@0 1@4 2@8 3@12",
    ]
    events = lanewise.tool("events", "a.comp", "main", 4, 2, 8, 1, *arguments).splitlines()
    assert events == ["block 0 starts", *block, "block 1 starts", *block]


def test_repeated_accesses_are_each_reported(lanewise):
    """Without such an observer, all but the first would take the fast path."""
    lanewise.write({"a.cu": KERNEL})
    events = lanewise.tool(
        "events", "a.cu", "stride", 32, 1, 2, 1, "v=i32[6]=0", "n=3"
    ).splitlines()
    stores = [f"warp 0 store global 4 0@{8 * i} 1@{8 * i + 4}" for i in range(3)]
    assert events[:5] == ["block 0 starts", *stores, "warp 0 fence 3"]
