#version 450
layout(vertices = 4) out;
layout(binding = 0) uniform Tables { vec4 table[256]; };
layout(location = 0) in uint kind[];

void main()
{
    vec4 sum = table[gl_InvocationID]; // expect: divergent-buffer warning
    sum += table[kind[0]]; // possible: divergent-buffer
    if (kind[0] > 2u)
        sum *= 2.0;
    gl_out[gl_InvocationID].gl_Position = sum;
    barrier(); // expect-not: barrier
}
