// What the two files of the program with relocatable device code share.
struct Shape {
    __device__ virtual int area() const = 0;
};

typedef int (*Operation)(int);

extern __device__ int total;
extern __device__ int *total_address;
extern __device__ Operation operations[3];
extern __constant__ int primes[4];
extern __managed__ int visits;
extern __shared__ int dynamic[];

__device__ int bump(int value);
__device__ int is_even(int value);
__device__ int is_odd(int value);
__device__ int fibonacci(int n);
__device__ int pick(int which, int value);
__device__ int reverse(int value);
__device__ int sum_of(const int *values, int count);
__device__ double wave(double x);
__device__ void report(int value);
__device__ Shape *make_square(void *room, int side);
__global__ void far_kernel(int *out);
