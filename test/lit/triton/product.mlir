// RUN: kopt %s -t triton | filecheck %s
// RUN: kopt %s -t 'triton{tf32=true}' | filecheck %s --check-prefix=TF32

// Values keep their names, every access is masked, and f32 is exact unless asked otherwise.
// CHECK:      @triton.autotune(
// CHECK:      def project_kernel(
// CHECK:        for k_first in range(0, features, 16):
// CHECK:          inputs = tl.load(
// CHECK-NEXT:       inputs_ptr +
// CHECK-NEXT:       mask=i_mask[:, None] & k_mask[None, :], other=0,
// CHECK:          logits = tl.dot(inputs, weights, logits, input_precision="ieee")
// CHECK:        tl.store(
// CHECK:          mask=i_mask[:, None] & j_mask[None, :]
// CHECK:      def run(inputs, weights, out=None):

// TF32:       round_to_tf32(inputs), round_to_tf32(weights), logits, input_precision="tf32"
func.func @project(%inputs: !graph.tensor<[rows, features], f32>,
    %weights: !graph.tensor<[features, classes], f32>) -> !graph.tensor<[rows, classes], f32> {
  %logits = graph.contract %inputs[i, k], %weights[k, j] -> [i, j]
  func.return %logits : !graph.tensor<[rows, classes], f32>
}
