#version 450
layout(local_size_x = 64) in;
layout(binding = 0) uniform Grid { uint width, height; };
layout(binding = 1) buffer Cells { uint cells[]; };

void main()
{
    uint id = gl_GlobalInvocationID.x;
    cells[id] = id % width + id / width % height + id / (width * height); // expect: runtime note
}
