# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes the tiny models of the element tests, which run without Python. Run it after a change."""

from pathlib import Path

from onnx import parser, save

MODELS = {
    "fixed": "(float[1, 1, 2, 4] x) => (float[1, 1, 2, 4] y) { y = Neg(x) }",
    "any-batch": "(float[N, 3, 4, 6] x) => (float[N, 3, 4, 6] y) { y = Neg(x) }",
    "fixed-height": "(float[1, 3, 6, W] x) => (float[1, 3, 6, W] y) { y = Neg(x) }",
    "no-batch": "(float[1, 2, 3] x) => (float[1, 2, 3] y) { y = Neg(x) }",
    "halves": "(float16[1, 3, 4, 6] x) => (float[1, 3, 4, 6] y) { y = Cast<to = 1>(x) }",
    "dynamic": """(float[N, C, H, W] x) => (float[N, C, A, B] half, int32[N, H, W] ids,
                      float[N, C] scores, bool[N, C, H, W] is_nan, double[N, C, H, W] doubles,
                      int64[4, K] nonzero) {
        half = MaxPool<kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1>(x)
        long_ids = ArgMax<axis = 1, keepdims = 0>(x)
        ids = Cast<to = 6>(long_ids)
        scores = ReduceMax<axes = [2, 3], keepdims = 0>(x)
        is_nan = IsNaN(x)
        doubles = Cast<to = 11>(x)
        nonzero = NonZero(x)
    }""",
    "bytes": """(uint8[1, 6, 8, 3] x) => (uint8[1, 6, 8, 3] same, uint8[1, 3, 6, 8] planes) {
        same = Identity(x)
        planes = Transpose<perm = [0, 3, 1, 2]>(x)
    }""",
    "eight-samples": """(float[N, C, H, W] x) => (float[1, 1, 2, 4] y) {
        shape = Constant<value = int64[4] {1, 1, 2, 4}>()
        y = Reshape(x, shape)
    }""",
    "two-inputs": """(float[1, 1, 2, 4] image, float[1, 1, 2, 4] prompt) => (float[1, 1, 2, 4] y) {
        y = Add(image, prompt)
    }""",
    "text": "(int64[1, 8] tokens) => (int64[1, 8] y) { y = Neg(tokens) }",
}

for name, graph in MODELS.items():
    model = parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> graph {graph}')
    save(model, Path(__file__).with_name(f"{name}.onnx"))
