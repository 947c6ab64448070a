# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the tests of gridwarp share. Maps have pixel centres at whole numbers, as OpenCV's do."""

import cv2
import numpy as np
from scipy import ndimage

SIZE = (160, 120)
CAMERA = np.array([[130, 0, 81.5], [0, 128, 58], [0, 0, 1]])
RADIAL_AND_TANGENTIAL = [-0.3, 0.1, 0.004, -0.003, -0.01, 0.02, -0.01, 0.003]
COEFFICIENTS = [*RADIAL_AND_TANGENTIAL, 0.002, -0.001, 0.003, 0.001, 0.03, -0.02]
LENS = "camera-matrix=130,128,81.5,58 distortion=-0.3,0.1,0.004,-0.003,-0.01"


def ramps(size):
    """The map that moves nothing."""
    return np.dstack(np.meshgrid(*map(np.arange, size))).astype(np.float32)


def saved(folder, positions):
    np.save(folder / "map.npy", positions)
    return folder / "map.npy"


def lens_map(coefficients=COEFFICIENTS[:5]):
    arguments = CAMERA, np.array(coefficients), None, CAMERA, SIZE, cv2.CV_32FC2
    return cv2.initUndistortRectifyMap(*arguments)[0]


def undistorted(points):
    """Where LENS takes points that have pixel centres at halves."""
    given = np.reshape(points, (-1, 1, 2)) - 0.5
    criteria = (cv2.TERM_CRITERIA_COUNT, 200, 0)
    moved = cv2.undistortPoints(
        given, CAMERA, np.array(COEFFICIENTS[:5]), P=CAMERA, criteria=criteria
    )
    return moved.reshape(-1, 2) + 0.5


def splitmix(state, count):
    steps = np.arange(1, count + 1, dtype=np.uint64)
    bits = np.uint64(state) + steps * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> 27) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> 31


def elastic_noise(seed, key, size=SIZE):
    """The planes for x and y, drawn as the manual says."""
    digest = 0xCBF29CE484222325
    for byte in key.encode():
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    bits = splitmix(int(splitmix(seed, 1)[0]) ^ digest, size[0] * size[1])
    halves = np.stack([bits >> 32, bits]).astype(np.uint32).view(np.int32)
    return halves.reshape(2, *size[::-1]) / 2**31


def elastic_map(alpha, sigma, seed=0, key="time:0", size=SIZE):
    noise = elastic_noise(seed, key, size)
    radius = int(8 * sigma + 1) // 2
    smooth = ndimage.gaussian_filter(noise, sigma, mode="mirror", radius=radius, axes=(1, 2))
    return ramps(size) + alpha / 2 * smooth.transpose(1, 2, 0)
