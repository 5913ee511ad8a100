"""Writes the NetCDF-3, Zarr and PyTorch test files with their own libraries: python make_records.py, from this folder.

The values are those of make.py. Stores are zipped, as each is many files; the tests unpack them.
"""
import argparse
import pathlib
import tempfile
import zipfile

import netCDF4
import numcodecs
import numpy as np
import torch
import xarray as xr
import zarr

c, n, k, i, j = np.ogrid[:3, :2, :3, :4, :5]
f = (10000 * c + 1000 * n + 100 * k + 10 * i + j).astype("f4")  # [C, N, T, X, Y]
t, x, y = np.array([0, 0.5, 2]), np.arange(4) / 4, np.arange(5) / 2

np.savez_compressed("forced.npz", u=f[0, :, :2], height=f[2, 0, 0], depth=f[2, :, 0], co2=[400, 410], x=x, y=y)

axes = ("member", "valid_time", "lon", "lat")
record = xr.Dataset(
    {"u": (axes, np.where(f[0] == 1234, np.nan, f[0]), {"units": "K", "valid_max": 1300.0}), "sun": (axes, f[1]),
     "height": (axes[2:], f[2, 0, 0], {"units": "m"}), "co2": ("valid_time", [400.0, 410, 420]), "nu": ("member", [0.25, 0.5]),
     "cell": (axes[2:], np.arange(20).reshape(4, 5))},
    {"member": [0, 1], "valid_time": np.datetime64("2020-02-28") + np.array([0, 12, 48], "m8[h]"), "lon": x, "lat": 2 - y},
).transpose("valid_time", "member", "lat", "lon")
record.u.encoding = {"dtype": "i2", "scale_factor": 0.5, "add_offset": 100.0, "_FillValue": -999}
record.to_netcdf("record.nc", engine="scipy", format="NETCDF3_64BIT", unlimited_dims=["valid_time"])
record.to_netcdf("record_classic.nc", engine="netcdf4", format="NETCDF3_CLASSIC")
record.to_netcdf("record_cdf5.nc", engine="netcdf4", format="NETCDF3_64BIT_DATA", unlimited_dims=["valid_time"])
with netCDF4.Dataset("lone_record.nc", "w", format="NETCDF3_CLASSIC") as file:
    for name, size in zip(["run", "time", "x", "y"], [None, 3, 4, 5]):
        file.createDimension(name, size)
    file.createVariable("u", "i2", tuple(file.dimensions))[:] = f[0]

with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile("stores.zip", "w", zipfile.ZIP_DEFLATED) as archive:
    for version in 2, 3:
        record.sun.encoding = {"chunks": (2, 2, 3, 4)}
        record.to_zarr(f"{folder}/record{version}", zarr_format=version)
    # Each array holds its flat index, modulo 1000, but for a last chunk that is left out.
    ramp = np.arange(3 * 700).reshape(3, 700) % 1000
    blosc, codecs = numcodecs.Blosc, zarr.codecs
    for name, version, dtype, options in [
        ("lz4_split", 2, "<f4", {"compressors": blosc("lz4", shuffle=1, blocksize=1024)}),
        ("zstd_bits", 2, "<f8", {"compressors": blosc("zstd", shuffle=2, blocksize=4096)}),
        ("zlib_plain", 2, ">i2", {"compressors": blosc("zlib", shuffle=0)}),
        ("zlib_fortran", 2, ">f4", {"compressors": numcodecs.Zlib(), "order": "F"}),
        ("lz4_nested", 2, "<u2", {"compressors": numcodecs.LZ4(), "chunk_key_encoding": {"name": "v2", "separator": "/"}}),
        ("raw", 3, "f2", {"compressors": None}),
        ("gzip_checksum", 3, "i4", {"compressors": [codecs.GzipCodec(), codecs.Crc32cCodec()], "serializer": codecs.BytesCodec(endian="big")}),
        ("blosc", 3, "f4", {"compressors": codecs.BloscCodec()}),
        ("refused_shards", 3, "f4", {"shards": (4, 700)}),
        ("refused_delta", 2, "i4", {"filters": numcodecs.Delta("i4")}),
    ]:
        array = zarr.create_array(f"{folder}/codecs/{name}", shape=(5, 700), chunks=(2, 700), dtype=dtype, fill_value=7, zarr_format=version, **options)
        array[:3] = ramp
    zarr.create_array(f"{folder}/terabytes", shape=(1000,) * 4, dtype="f4")
    for path in sorted(pathlib.Path(folder).rglob("*")):
        if path.is_file():
            archive.write(path, path.relative_to(folder))

u, vx, vy = (torch.tensor(channel) for channel in f)
wide = torch.zeros(7, 4, 3, 2, dtype=torch.float64)
wide[1:6] = vx.permute(3, 2, 1, 0)
torch.save({"u": torch.nn.Parameter(u), "vx": wide[1:6].permute(3, 2, 1, 0), "vy": vy.to(torch.uint16), "t": torch.tensor(t).half(),
            "x": torch.tensor(x).bfloat16(), "y": y.tolist(), "nu": 0.5, "note": "text"}, "fields.pt")
torch.save(u.int().transpose(1, 2).contiguous().transpose(1, 2), "tensor.pt")
torch.save(list(u), "list.pt")
torch.save(torch.ones(1).expand(1000, 1000, 1000, 1000), "expanded.pt")
torch.save(argparse.Namespace(u=u), "object.pt")
torch.save({"u": range(3)}, "call.pt")
loop = {}
loop["u"] = loop
torch.save(loop, "loop.pt")
