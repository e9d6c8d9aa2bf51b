// Graphs: captured from streams, and built node by node.
#include "expect.h"

__global__ void add(int *p, char pad, int n) { p[threadIdx.x] += n + pad; }
__global__ void twice(int *p) { p[threadIdx.x] *= 2; }

static int *data, *result, calls;
static cudaStream_t stream, side;

static void count(void *seen) { *(int *)seen = result[0], calls++; }

static int run(cudaGraphExec_t executable)
{
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaStreamSynchronize(stream));
    return result[31];
}

static cudaGraph_t capture(int n, int *seen)
{
    cudaGraph_t graph;
    cudaEvent_t fork, join;
    cudaStreamCaptureStatus status;
    int *scratch;
    OK(cudaEventCreate(&fork)), OK(cudaEventCreate(&join));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&scratch, 128, stream));
    OK(cudaMemsetAsync(scratch, 0, 128, stream));
    OK(cudaEventRecord(fork, stream)), OK(cudaStreamWaitEvent(side, fork));
    OK(cudaStreamIsCapturing(side, &status)), EXPECT(status == cudaStreamCaptureStatusActive);
    GIVES(cudaErrorCapturedEvent, cudaEventQuery(fork));
    add<<<1, 32, 0, side>>>(scratch, 1, n);
    OK(cudaEventRecord(join, side)), OK(cudaStreamWaitEvent(stream, join));
    twice<<<1, 32, 0, stream>>>(scratch);
    OK(cudaMemcpyAsync(result, scratch, 128, cudaMemcpyDeviceToHost, stream));
    OK(cudaFreeAsync(scratch, stream));
    OK(cudaLaunchHostFunc(stream, count, seen));
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaStreamIsCapturing(side, &status)), EXPECT(status == cudaStreamCaptureStatusNone);
    return graph;
}

static void captured()
{
    int seen = 0;
    size_t nodes;
    cudaGraphExec_t executable;
    cudaGraphExecUpdateResultInfo info;
    cudaGraph_t graph = capture(2, &seen), empty;
    EXPECT(result[0] == 0 && !calls);
    OK(cudaGraphGetNodes(graph, nullptr, &nodes)), EXPECT(nodes == 7);
    OK(cudaGraphGetRootNodes(graph, nullptr, &nodes)), EXPECT(nodes == 1);
    cudaUserObject_t object;
    bool freed = false;
    OK(cudaUserObjectCreate(&object, &freed, [](void *p) { *(bool *)p = true; }, 1,
                            cudaUserObjectNoDestructorSync));
    OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    OK(cudaGraphInstantiate(&executable, graph)), OK(cudaGraphDestroy(graph));
    EXPECT(run(executable) == 6 && run(executable) == 6 && seen == 6 && calls == 2);
    OK(cudaGraphExecUpdate(executable, capture(9, &seen), &info)), EXPECT(run(executable) == 20);
    OK(cudaGraphCreate(&empty, 0));
    GIVES(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(executable, empty, &info));
    EXPECT(info.result == cudaGraphExecUpdateErrorTopologyChanged);
    EXPECT(!freed), OK(cudaGraphExecDestroy(executable)), EXPECT(freed);
    GIVES(cudaErrorInvalidValue, cudaGraphLaunch(executable, stream));
}

static void misused()
{
    cudaGraph_t graph;
    cudaEvent_t fork;
    int *more;
    GIVES(cudaErrorStreamCaptureUnsupported,
          cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
    GIVES(cudaErrorIllegalState, cudaStreamEndCapture(stream, &graph));
    for (int i = 0; i < 2; i++) {
        OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        GIVES(cudaErrorStreamCaptureUnsupported,
              i ? cudaMalloc(&more, 4) : cudaStreamSynchronize(stream));
        GIVES(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
        EXPECT(!graph);
    }
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    OK(cudaMalloc(&more, 4));
    OK(cudaEventCreate(&fork)), OK(cudaEventRecord(fork, stream));
    OK(cudaStreamWaitEvent(side, fork));
    twice<<<1, 32, 0, side>>>(data);
    GIVES(cudaErrorStreamCaptureUnjoined, cudaStreamEndCapture(stream, &graph));
}

// The nodes are added in the reverse of the order in which they must run.
static void built()
{
    cudaGraph_t graph, outer;
    cudaGraphExec_t executable;
    cudaGraphNode_t fill, kernel, copy, child;
    char pad = 0;
    int n = 5;
    void *arguments[] = {&data, &pad, &n};
    cudaKernelNodeParams launch = {(void *)add, 1, 32, 0, arguments}, back;
    cudaMemsetParams sevens = {data, 0, 70000, 4, 32, 1};
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddMemcpyNode1D(&copy, graph, nullptr, 0, result, data, 128, cudaMemcpyDefault));
    OK(cudaGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch));
    OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &sevens));
    cudaGraphNode_t from[] = {fill, kernel}, to[] = {kernel, copy};
    OK(cudaGraphAddDependencies(graph, from, to, nullptr, 2));
    n = 100;
    OK(cudaGraphInstantiate(&executable, graph)), EXPECT(run(executable) == 70005);
    OK(cudaGraphKernelNodeGetParams(kernel, &back));
    EXPECT(back.func == add && back.blockDim.x == 32 && *(int *)back.kernelParams[2] == 5);
    OK(cudaGraphExecKernelNodeSetParams(executable, kernel, &launch));
    EXPECT(run(executable) == 70100);
    GIVES(cudaErrorInvalidValue, cudaGraphExecKernelNodeSetParams(executable, fill, &launch));
    OK(cudaGraphNodeSetEnabled(executable, kernel, 0)), EXPECT(run(executable) == 70000);

    OK(cudaGraphCreate(&outer, 0));
    OK(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, graph));
    GIVES(cudaErrorInvalidValue, cudaGraphAddEmptyNode(&child, outer, &fill, 1));
    OK(cudaGraphAddDependencies(graph, &copy, &fill, nullptr, 1));
    GIVES(cudaErrorInvalidValue, cudaGraphInstantiate(&executable, graph)); // it has a cycle
    OK(cudaGraphInstantiate(&executable, outer)), EXPECT(run(executable) == 70005);
}

int main()
{
    OK(cudaMalloc(&data, 128)), OK(cudaMallocHost(&result, 128));
    OK(cudaStreamCreate(&stream)), OK(cudaStreamCreate(&side));
    captured();
    misused();
    built();
    return finish();
}
