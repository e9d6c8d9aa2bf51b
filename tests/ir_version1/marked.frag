#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform sampler2D maps[];
layout(location = 0) flat in int i;
layout(location = 0) out vec4 colour;
void main() {
    colour = texture(maps[nonuniformEXT(i)], vec2(0));
    colour += texture(maps[i + 1], vec2(0));
}
