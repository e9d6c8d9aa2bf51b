#version 450
layout(local_size_x = 64) in;
layout(binding = 0) uniform Table { vec4 table[256]; };
layout(binding = 1) buffer Results { vec4 results[]; };
layout(constant_id = 0) const uint CHOSEN_LATER = 0;

vec4 blur(uint id, uint taps)
{
    vec4 sum = vec4(0);
    for (uint i = 0; i < taps; i++)
        sum += table[id + i]; // expect-not: divergent-buffer
    return sum;
}

void main()
{
    uint id = gl_LocalInvocationIndex, index = 0;
    vec4 sum = blur(id, 0);
    for (int i = 4; i > 4; i--)
        index += id;
    sum += table[index]; // expect-not: divergent-buffer
    for (uint i = 0; i < 1; i++)
        sum += table[id + i]; // expect: divergent-buffer warning
    for (uint i = 0; i < CHOSEN_LATER; i++)
        sum += table[id + i]; // expect: divergent-buffer warning
    uint k = 0;
    do
        sum += table[id + k]; // expect: divergent-buffer warning
    while (++k < 0);
    results[id] = sum;
}
