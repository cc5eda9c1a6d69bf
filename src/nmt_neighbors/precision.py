"""torch's switches for arithmetic on a GPU. They hold for the whole process."""

import torch


def choose(mixed: bool = False) -> None:
    """Set the precision. Unless `mixed`, TF32 is off: cuDNN's LSTM would round its inputs to 11 bits."""
    torch.backends.cudnn.allow_tf32 = mixed
    torch.backends.cuda.matmul.allow_tf32 = mixed
    # cuDNN's attention compiles a kernel for each new shape, and our batches have hundreds of shapes.
    torch.backends.cuda.enable_cudnn_sdp(False)
