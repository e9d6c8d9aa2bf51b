#version 450
#extension GL_EXT_nonuniform_qualifier : require
// The mark counts where GLSL carries it to the access.
layout(binding = 0) uniform texture2D images[];
layout(binding = 1) uniform sampler samplers[4];
layout(binding = 2) buffer Lists { uint slot; vec4 items[]; } lists[];
layout(location = 0) flat in uint id;
layout(location = 0) out vec4 colour;

void main()
{
    vec2 at = gl_FragCoord.xy;
    nonuniformEXT uint declared = id + 1u;
    colour = texture(nonuniformEXT(sampler2D(images[id], samplers[0])), at); // expect-not: non-uniform
    colour += texture(sampler2D(images[nonuniformEXT(id)], samplers[0]), at); // expect: non-uniform warning
    colour += lists[declared].items[0]; // expect-not: non-uniform
    colour += texture(sampler2D(images[0], samplers[id & 3u]), at); // expect: non-uniform error // says: `samplers`
    colour += lists[0].items[id]; // expect-not: non-uniform
    uint slot = lists[nonuniformEXT(id)].slot;
    colour += texture(sampler2D(images[slot], samplers[0]), at); // expect: non-uniform error // says: `slot`
    lists[id].items[0] = colour; // expect: non-uniform error
}
