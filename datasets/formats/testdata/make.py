"""Writes the test files with NumPy, SciPy and h5py: python make.py, from this folder.

Each holds 10000 c + 1000 n + 100 k + 10 i + j at channel c, trajectory n, frame k and point (i, j).
"""
import h5py
import numpy as np
import scipy.io

c, n, k, i, j = np.ogrid[:6, :2, :3, :4, :5]
f = (10000 * c + 1000 * n + 100 * k + 10 * i + j).astype("f4")  # [C, N, T, X, Y]
t, x, y = np.array([0, 0.5, 2]), np.arange(4) / 4, np.arange(5) / 2
last = lambda channels: np.moveaxis(f[channels], 0, -1)

np.save("fortran.npy", np.asfortranarray(f[0].astype(">f8")))
np.save("channels_first.npy", np.moveaxis(f[:3], 0, 2).astype("i4"))
np.savez_compressed("fields.npz", u=f[0], vx=f[1], vy=f[2], t=t, x=x, y=y, nu=[0.25, 0.5])
fno = {"a": f[0, :, 0], "u": np.moveaxis(f[0], 1, -1), "t": t[None]}
scipy.io.savemat("fno.mat", fno | {"note": "text"})
scipy.io.savemat("fno_zlib.mat", fno, do_compression=True)


def write(name, arrays, attributes={}, finish=lambda h: None, block=0, **options):
    with h5py.File(name, "w", libver=("v108", "v110"), userblock_size=block) as h:
        for key, array in arrays.items():
            h.create_dataset(key, data=array, **options)
        for key, values in attributes.items():
            (h[key] if key in h else h.create_group(key)).attrs.update(values)
        finish(h)


write("fno_v73.mat", {key: a.T for key, a in fno.items()}, block=512, compression="gzip")
with open("fno_v73.mat", "r+b") as file:
    file.write(b"MATLAB 7.3 MAT-file")

grid = {"grid/t": t, "grid/x": x, "grid/y": y}
write("pdebench_groups.h5", {f"{n}/{key}": a for n in (9, 10) for key, a in (grid | {"data": last(slice(2))[n - 9]}).items()},
      compression="lzf", shuffle=True)
write("pdebench_cfd.h5", dict(zip(["density", "Vx", "Vy", "pressure"], f)) |
      {"t-coordinate": np.append(t, 3), "x-coordinate": x, "y-coordinate": y}, {"/": {"eta": 0.1}})
write("pdearena.h5", {"valid/" + key: a for key, a in dict(
    u=f[0], vx=f[1], vy=f[2], t=[t, t], x=[x, x], y=[y, y], dx=[0.25, 0.25], buo_y=[0.25, 0.5]).items()})

moving = {"sample_varying": True, "time_varying": True, "dim_varying": [True, True]}
write("well.h5", {"dimensions/time": t, "dimensions/r": x, "dimensions/s": y, "scalars/nu": [0.25, 0.5],
                  "t0_fields/depth": f[0, 0, 0, :, :1], "t1_fields/velocity": last(slice(2)),
                  "t2_fields/stress": last(slice(2, 6)).reshape(2, 3, 4, 5, 2, 2)},
      {"dimensions": {"spatial_dims": ["r", "s"]}, "scalars/nu": moving | {"time_varying": False},
       "boundary_conditions/s": {"bc_type": "PERIODIC", "associated_dims": ["s"]},
       "t0_fields": {"field_names": ["depth"]}, "t1_fields": {"field_names": ["velocity"]},
       "t2_fields": {"field_names": ["stress"]}, "t1_fields/velocity": moving, "t2_fields/stress": moving,
       "t0_fields/depth": {"sample_varying": False, "time_varying": False, "dim_varying": [True, False]}})


def name_axes(h):
    for axis, name in enumerate(["time", "member", "lat", "lon"]):
        h[name].make_scale(name)
        h["u"].dims[axis].attach_scale(h[name])


packed = (2 * (f[0] - 100)).astype("i2")
packed[1, 2, 3, 4] = -999
write("xarray.nc", {"u": packed.transpose(1, 0, 3, 2), "time": t, "member": [0, 1], "lat": y, "lon": x},
      {"u": {"scale_factor": 0.5, "add_offset": 100, "_FillValue": -999}}, name_axes, compression="gzip")

write("terabytes.h5", {}, finish=lambda h: h.create_dataset("u", (1000,) * 4, "f4", chunks=(1, 1, 100, 100)))
with h5py.File("hdf5_2.h5", "w", libver="latest") as h:  # needs HDF5 2.0, to write and to read
    h.create_dataset("u", data=f[0], compression="gzip")
