#version 460
// A branch or a loop that decides nothing goes, and takes with it what only it used.
layout(binding = 0) uniform sampler2D pages[8];
layout(binding = 1) uniform Tables { vec4 rows[64]; };
layout(binding = 2) buffer Hits { uint hits; };
layout(location = 0) flat in uint id;
layout(location = 1) in vec2 at;
layout(location = 0) out vec4 colour;

void main() {
    float unused = 0, used = 0;
    if (texture(pages[id], at).a > 0.5) // expect-not: non-uniform, divergent-branch
        unused = texture(pages[0], at).x; // expect-not: derivative
    if (texture(pages[id + 1], at).a > 0.5) // expect: non-uniform error
        used = texture(pages[0], at).y; // expect: derivative
    for (float i = 0; i < rows[id].x; i++) // expect-not: divergent-buffer, divergent-branch
        unused += i;
    for (float i = 0; i < rows[id].y; i++) // expect: divergent-buffer, divergent-branch
        used += i;
    switch (int(rows[id].z)) { // expect-not: divergent-buffer
    case 1: unused = 2; break;
    default: break;
    }
    if (textureLod(pages[id + 2], at, 0).a > 0.5) // expect: non-uniform error
        atomicAdd(hits, 1);
    if (textureLod(pages[id + 3], at, 0).a > 0.5) // expect: non-uniform error
        discard;
    if (textureLod(pages[id + 4], at, 0).a > 0.5) // expect: non-uniform error
        return;
    colour = vec4(used);
    if (textureLod(pages[id + 5], at, 0).a > 0.5) // expect-not: non-uniform
        return;
}
