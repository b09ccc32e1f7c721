import torch

torch.manual_seed(0)
matrix = torch.rand(256, 256, device="cuda") + 256 * torch.eye(256, device="cuda")
image = torch.rand(2, 3, 32, 32, device="cuda")
results = [
    matrix @ matrix,
    torch.nn.functional.conv2d(image, torch.rand(4, 3, 3, 3, device="cuda")),
    torch.fft.fft2(matrix).abs(),
    torch.linalg.inv(matrix),
]
print([result.sum().item() for result in results])
