RWStructuredBuffer<uint> keys : register(u0);

[numthreads(32, 1, 1)]
void smallGroup(uint slot : SV_GroupIndex)
{
    keys[slot] = countbits(WaveActiveBallot(keys[slot] > 9).x); // expect-not: assumed-wave-size
}

[WaveSize(32)]
[numthreads(128, 1, 1)]
void narrow(uint slot : SV_GroupIndex)
{
    keys[slot] = countbits(WaveActiveBallot(keys[slot] > 9).x); // expect-not: assumed-wave-size
}

[WaveSize(64)]
[numthreads(128, 1, 1)]
void wide(uint slot : SV_GroupIndex)
{
    keys[slot] = countbits(WaveActiveBallot(keys[slot] > 9).x); // expect: assumed-wave-size error
}
