// Each severity, and the branches that get none.
cbuffer Job : register(b0) { uint count; };
RWStructuredBuffer<float> values : register(u0);

float churn(float x, float k) {
    for (int i = 0; i < 16; i++)
        x = sin(x) * k + 1;
    return x;
}

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    if (id.x >= count) // expect-not: divergent-branch
        return;
    float x = values[id.x];
    if (id.x % 3 == 0) // expect: divergent-branch warning // ways: 3 // says: 1/3
        x = churn(x, 1);
    else if (id.x % 3 == 1) // expect-not: divergent-branch
        x = churn(x, 2);
    else
        x = churn(x, 3);
    if (x > 0.5) // expect: divergent-branch note
        x = churn(x, 4);
    else
        x = churn(x, 5);
    if (id.x < 1000) // expect: divergent-branch hint
        x = churn(x, 6);
    else
        x = churn(x, 7);
    if (x > 0.7) // expect: divergent-branch hint
        x = churn(x, 8);
    [flatten] if (id.x & 1) // expect-not: divergent-branch
        x = churn(x, 9);
    else
        x = churn(x, 10);
    x = id.x % 4 == 0 ? churn(x, 13) : id.x % 4 == 1 ? churn(x, 14) : churn(x, 15); // expect-not: divergent-branch
    [branch] if (x < 0) // expect: divergent-branch hint
        x = -x;
    for (uint i = id.x; i < count; i += 4096) // expect-not: divergent-branch
        x = churn(x, 11);
    for (uint k = 0; k < id.x % 8; k++) // expect: divergent-branch note
        x = churn(x, 12);
    values[id.x] = x;
}
