#version 450
// The components of an element come in one load, so they do not multiply a table's addresses.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { vec4 values[]; };
const vec2 CORNERS[4] = vec2[](vec2(0, 0), vec2(1, 0), vec2(0, 1), vec2(1, 1));
const vec2 HEXAGON[6] = vec2[](vec2(0, 2), vec2(2, 1), vec2(2, -1), vec2(0, -2), vec2(-2, -1), vec2(-2, 1));

void main()
{
    uint id = gl_GlobalInvocationID.x;
    values[id].xy = CORNERS[int(values[id].z)]; // expect-not: divergent-buffer
    values[id].zw = HEXAGON[int(values[id].w)]; // expect: divergent-buffer note
}
