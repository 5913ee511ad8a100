"""Writes files that state more than their values: python make.py, from this folder.

Unless given, a field's values count up from 0 in the order in which they are stored.
"""
import h5py
import netCDF4
import numpy as np


def count(*shape):
    return np.arange(np.prod(shape), dtype="f4").reshape(shape)


def netcdf(name, sizes={}, **variables):
    """A variable is (values, attributes) along its own dimension, or (dimensions, values, attributes)."""
    with netCDF4.Dataset(name + ".nc", "w") as f:
        variables = {key: (key, *v) if len(v) == 2 else v for key, v in variables.items()}
        for key, size in (sizes | {key: len(v[1]) for key, v in variables.items() if v[0] == key}).items():
            f.createDimension(key, size)
        for key, (dimensions, values, attributes) in variables.items():
            shape = [len(f.dimensions[d]) for d in dimensions.split()]
            values, attributes = count(*shape) if values is None else np.asarray(values), dict(attributes)
            v = f.createVariable(key, values.dtype, dimensions.split(), zlib=values.size > 2000, fill_value=attributes.pop("_FillValue", None))
            v.set_auto_maskandscale(False)
            v.setncatts(attributes)
            v[: len(values)] = values


def field(dimensions, **attributes):
    return dimensions, None, attributes


def line(values, **attributes):
    return np.array(values), attributes


def hours(*values):
    return line(values, units="hours since 2020-01-01 00:00:00", calendar="proleptic_gregorian")


short = np.int16
rod = dict(time=line([0.0, 1, 2]), x=line([0.0, 1, 2, 3]))
netcdf("cf_unsigned", **rod, u=("time x", np.array([[100, 30000, 40000, 60000]] * 3, "u2").view("i2"),
                                dict(_FillValue=short(-1), _Unsigned="true", scale_factor=0.01, valid_range=short([0, -6]))))
netcdf("cf_valid_range", **rod, u=("time x", np.float32([[280, 290, -999, 300]] * 3), dict(valid_range=[150.0, 350])))
netcdf("cf_short_fill", **rod, u=("time x", short([[1, 2, 3, 4]] * 2), dict(scale_factor=0.01, add_offset=280.0)))
netcdf("unpacked_range", **rod, u=("time x", short([[0, 1000, 9000, 2000]] * 3),
                                   dict(scale_factor=0.01, add_offset=280.0, valid_range=np.float32([150, 350]), units="K")))

lat, lon, day = line(80.0 - 32 * np.arange(6)), line(45.0 * np.arange(8)), hours(0, 6, 12, 18, 24)
globe = dict(lat=lat, lon=lon, u=field("time lat lon"))
netcdf("cf_auto0", time=line(range(5), units="days since 2020-01-01"), **globe)
netcdf("cf_auto1", time=hours(0, 12, 24, 36, 48), **globe)
netcdf("cf_noleap", time=line(range(5), units="days since 0001-01-01 00:00:00.000000", calendar="noleap"), **globe)
netcdf("cf_greenwich", time=day, **globe | dict(lon=line([345.0, 350, 355, 0, 5, 10])))
north = dict(lat=line(70.0 - 20 * np.arange(8)), lon=line(30.0 * np.arange(12)), u=field("time lat lon"))
netcdf("north_hours", time=hours(*range(0, 31, 6)), **north)
netcdf("north_seconds", time=line(1577836800 + 21600 * np.arange(6), units="seconds since 1970-01-01"), **north)
netcdf("cf_utm", time=hours(0, 6, 12), x=line(4e5 + 0.2 * np.arange(8)), y=line(5.3e6 + 0.2 * np.arange(8)), u=field("time y x"))
netcdf("cf_levels", time=day, level=line(range(1, 38)), latitude=lat, longitude=lon, temp=field("time level latitude longitude"))
netcdf("cf_rotated", time=day, rlat=line(lat[0] / 10), rlon=line(lon[0] / 10), lat=field("rlat rlon"), lon=field("rlat rlon"),
       u=field("time rlat rlon", coordinates="lat lon"))
netcdf("cf_number_square", number=line(range(3)), time=day, lat=lat, lon=line(lon[0][:6]), temp=field("number time lat lon"))
netcdf("cf_seed", seed=line(range(3)), time=line(range(4)), x=line(range(5)), nu=("seed", [1.0, 2, 3], {}), u=field("seed time x"))
netcdf("cf_mixed", time=day, level=line([1, 2]), lat=lat, lon=lon, t=field("time lat lon"), z=field("time lat lon"), u=field("time level lat lon"))
netcdf("unknown_names", nu=line([0.25, 0.5]), when=line([0, 2], units="min since 2020-1-1"), east=line([0.0, 1, 2], axis="X", units="km"),
       u=field("nu when east", ancillary_variables="flag"), flag=field("nu when east"))
netcdf("curvilinear", dict(j=2, i=3), time=hours(0, 6), lat=field("j i"), lon=field("j i"), u=field("time j i"))


def hdf5(name, arrays, attributes={}):
    with h5py.File(name, "w", libver=("v108", "v110")) as h:
        for key, array in arrays.items():
            h[key] = array
        for key, values in attributes.items():
            (h[key] if key in h else h.create_group(key)).attrs.update(values)


u, x = count(3, 5, 8), np.linspace(0, 1, 8)
hdf5("h5_soft.h5", {"u": u, "raw/clock": np.linspace(0, 7, 5), "raw/grid": 9 * x, "t": h5py.SoftLink("/raw/clock"), "x": h5py.SoftLink("raw/grid")})
hdf5("h5_external.h5", {"u": u, "x": h5py.ExternalLink("h5_soft.h5", "/raw/grid")})
hdf5("h5_empty.h5", {"u": u, "t": np.linspace(0, 1, 5), "x": x, "none": h5py.Empty("f4")})
np.savez_compressed("np_datetime.npz", u=u, x=x, t=np.datetime64("2020-01-01", "s") + np.array([0, 6, 12, 48, 54], "m8[h]"))
np.savez_compressed("pair.npz", x=np.cos(u[:, 0]), y=u)
np.savez_compressed("text_times.npz", u=u, x=x, t=list("abcde"))
np.savez_compressed("mesh.npz", **dict(zip("XY", np.meshgrid([1, 2, 4], [9, 8]))), t=[0, 1, 3, 4], u=count(4, 2, 3))


dt, dx = np.array([0.19, 0.2, 0.21]), np.array([58, 64, 70]) / 16
hdf5("arena_ks.h5", {"train/" + key: a for key, a in {
    "pde_5-16": count(3, 5, 16), "dt": dt, "dx": dx, "t": np.outer(dt, range(5)), "x": np.outer(dx, range(16)), "v": [0.5, 1, 1.5]}.items()})
side, plane = [np.linspace(0, 32, 6)] * 2, count(2, 14, 6, 6).astype("i2")
hdf5("arena_ns.h5", {"train/" + key: a for key, a in dict(
    u=plane, vx=plane, vy=plane, t=[np.linspace(18, 102, 14)] * 2, x=side, y=side, dt=[6, 6], dx=[6.4] * 2, dy=[6.4] * 2, buo_y=[0.5] * 2).items()})
hdf5("bench_ns_incom.h5", {key: a.astype("i2") for key, a in dict(velocity=count(4, 5, 8, 8, 2), particles=count(4, 5, 8, 8, 1), force=count(4, 8, 8, 2)).items()}
     | {"t": np.outer([1] * 4, range(5)) / 200})
hdf5("bench_vorticity.hdf5", {"t-coordinate": np.arange(6) / 20} | {"omega_" + a: count(2, 5, 4, 4, 4) for a in "xyz"}
     | {a + "-coordinate": np.arange(4) / 4 + 0.125 for a in "xyz"})


def well(name, lines, fields, scalars={}, grid_type="cartesian", periodic=None):
    sizes = [len(values) for values in lines.values()]
    arrays = {"dimensions/" + key: values for key, values in (lines | {"time": np.arange(4.0)}).items()}
    attributes = {"/": {"grid_type": grid_type}, "dimensions": {"spatial_dims": list(lines)}}
    for path, components in fields.items():
        arrays[path] = count(2, 4, *sizes, *components)
        attributes |= {path: {"sample_varying": True, "time_varying": True}, path[:9]: {"field_names": [path[10:]]}}
    if periodic:
        attributes["boundary_conditions/round"] = {"bc_type": "PERIODIC", "associated_dims": [periodic]}
    hdf5(name + ".hdf5", arrays | {"scalars/" + key: value for key, value in scalars.items()}, attributes)


for i, (Z, rho0) in enumerate([(0, 0.445), (0.1, 0.445), (1, 4.45)]):
    well(f"well_Z{i}", {a: np.linspace(0, 1, 4) for a in "xyz"}, {"t0_fields/density": [], "t1_fields/velocity": [3]}, dict(Z=Z, rho0=rho0, T0=10))
well("well_flat_tensor", dict(x=np.linspace(0, 1, 6), y=np.linspace(0, 1, 5)), {"t0_fields/c": [], "t2_fields/D": [4]})
well("well_sphere", dict(theta=np.linspace(3, 0.1, 6), phi=np.arange(8) * np.pi / 4), {"t0_fields/height": [], "t1_fields/velocity": [2]},
     grid_type="equiangular", periodic="phi")

for name, version, header in [("nocomma", 1, "{'descr': '<f4', 'fortran_order': False, 'shape': (3, 5, 8)}"),
                              ("nospace", 1, "{'descr':'<f4','fortran_order':False,'shape':(3,5,8),}"),
                              ("v3", 3, "{'shape': (3, 5, 8), 'descr': '<f4', 'fortran_order': False, }")]:
    with open(f"np_{name}.npy", "wb") as f:
        f.write(b"\x93NUMPY" + bytes([version, 0]) + len(header).to_bytes(2 if version == 1 else 4, "little") + header.encode() + u.tobytes())

with open("era5_t.csv", "w") as f:
    print("valid_time,latitude,longitude,t,u", file=f)
    for row, (k, i, j) in enumerate(np.ndindex(5, 6, 8)):
        print(6 * k, lat[0][i], lon[0][j], row, -row, sep=",", file=f)
with open("header_newline.csv", "w") as f:
    f.write('t,x,"u\n(m/s)"\n0,0,1\n0,1,2\n')
