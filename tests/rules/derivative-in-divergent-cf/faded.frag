#version 450
layout(binding = 0) uniform sampler2D detail;
layout(binding = 1) uniform Layers { int count; };
layout(location = 0) in vec2 uv;
layout(location = 1) in vec2 weights;
layout(location = 0) out vec4 colour;

void main()
{
    colour = vec4(0);
    if (count > 1 && weights.x > 0)
        colour += texture(detail, uv) * weights.x; // expect: derivative note
    if (weights.x > 0.5)
        colour += texture(detail, uv) * weights.x; // expect: derivative warning
    if (weights.x > 0)
        colour += texture(detail, uv) * weights.y; // expect: derivative warning
    if (weights.x > 0 && uv.x < 1)
        colour += texture(detail, uv) * weights.x; // expect: derivative warning
    if (float(uv.x > 0) >= 0)
        colour += texture(detail, uv); // expect-not: derivative
    if (float(uv.x > 0) > 0)
        colour += texture(detail, uv); // expect: derivative warning
}
