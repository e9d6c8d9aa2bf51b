#version 450
layout(local_size_x = 64) in;
layout(binding = 0) uniform Table { vec4 table[256]; uint n; uint m; };
layout(binding = 1) buffer Results { vec4 results[]; };

void main()
{
    uint first = gl_GlobalInvocationID.x * 4;
    vec4 sum = vec4(0);
    if (first < n && first + 4 >= n)
        sum += table[first & 255]; // expect-not: divergent-buffer
    if (first < n && first + 5 >= n)
        sum += table[first & 255]; // expect: divergent-buffer warning
    if (first < n && first + 4 >= m)
        sum += table[first & 255]; // expect: divergent-buffer warning
    if (n - first < 4)
        sum += table[first & 255]; // expect-not: divergent-buffer
    if (int(n - first) < 4)
        sum += table[first & 255]; // expect: divergent-buffer warning
    // One lane leaves in each iteration, and they all meet after the loop.
    for (uint end = n;; end++)
        if (end - first < 4)
            break;
    sum += table[first & 255]; // expect: divergent-buffer warning
    results[first] = sum;
}
