#version 450
// What a value is inside a loop, and after it.
layout(local_size_x = 64) in;
layout(binding = 0) uniform Tables { vec4 table[256]; uint count; };
layout(binding = 1) buffer Values { float values[]; };

vec4 bail_out(float x)
{
    uint i = 0u;
    for (; i < count; i++)
        if (x < float(i))
            return vec4(0);
    return table[i]; // expect-not: divergent-buffer
}

uint search(float x)
{
    for (uint i = 0u; i < count; i++)
        if (x < float(i))
            return i;
    return 0u;
}

uint either_way(float x)
{
    if (x < 0.0)
        return 4u;
    return 4u;
}

void main()
{
    float x = values[gl_GlobalInvocationID.x];
    vec4 sum = bail_out(x);
    sum += table[search(x)]; // expect: divergent-buffer warning
    sum += table[either_way(x)]; // expect-not: divergent-buffer

    uint invariant_value, skipped = 0u, i = 0u;
    do {
        invariant_value = count * 2u;
        x *= 0.5;
    } while (x > 1.0);
    sum += table[invariant_value]; // expect-not: divergent-buffer

    for (; i < count; i++) {
        sum += table[skipped]; // expect: divergent-buffer warning
        sum += table[i]; // expect-not: divergent-buffer
        if (x < float(i))
            continue;
        skipped++;
    }
    sum += table[i + 1u]; // expect-not: divergent-buffer

    for (uint k = gl_LocalInvocationID.x; k < 256u; k += 64u)
        sum += table[k / 64u]; // expect-not: divergent-buffer
    values[gl_GlobalInvocationID.x] = sum.x;
}
