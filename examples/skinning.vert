#version 450
// Each vertex names its own bone, in a uniform block.
layout(set = 0, binding = 0) uniform Skeleton { mat4 bones[128]; };
layout(location = 0) in vec4 position;
layout(location = 1) in uint joint;

void main()
{
    gl_Position = bones[joint] * position;
}
