#version 460
// A flat input is like any other, whatever it is called.
layout(binding = 0) uniform sampler2D pages[8];
layout(location = 0) flat in uint instanceIndex;
layout(location = 1) in Block { flat uint instance_id; } block;
layout(location = 0) out vec4 colour;

void main() {
    colour = textureLod(pages[instanceIndex], vec2(0), 0); // expect: non-uniform error
    colour += textureLod(pages[block.instance_id], vec2(0), 0); // expect: non-uniform error
}
