"""Seeded fractal terrain by spectral synthesis. Needs numpy and GDAL's bindings.

  make_terrain.py N STEM  ->  STEM.tif (float32 GeoTIFF, metres), STEM.png (16-bit, full range)

Cells are 1 m and the relief is (N - 1) / 8 m.
"""

import sys

import numpy as np
from osgeo import gdal, osr

HURST = 0.9


def fractal(n: int) -> np.ndarray:
    """Heights from 0 to 1."""
    frequency = np.hypot(np.fft.fftfreq(n)[:, None], np.fft.rfftfreq(n))
    frequency[0, 0] = np.inf
    phase = np.random.default_rng(1).uniform(0, 2 * np.pi, frequency.shape)
    heights = np.fft.irfft2(frequency ** -(HURST + 1) * np.exp(1j * phase), (n, n))
    return (heights - heights.min()) / np.ptp(heights)


def main(n: int, stem: str) -> None:
    unit = fractal(n)
    gdal.UseExceptions()
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(32633)
    tif = gdal.GetDriverByName("GTiff").Create(stem + ".tif", n, n, 1, gdal.GDT_Float32)
    tif.SetGeoTransform((500000, 1, 0, 5000000, 0, -1))
    tif.SetSpatialRef(crs)
    tif.GetRasterBand(1).WriteArray((unit * ((n - 1) / 8)).astype(np.float32))
    del tif  # closes the file
    memory = gdal.GetDriverByName("MEM").Create("", n, n, 1, gdal.GDT_UInt16)
    memory.GetRasterBand(1).WriteArray(np.rint(unit * 65535).astype(np.uint16))
    gdal.GetDriverByName("PNG").CreateCopy(stem + ".png", memory)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
