#!/usr/bin/env python3
"""Writes ml/formats/testdata/reference with NumPy, pandas, pyarrow and Pillow, and records their versions."""

import datetime
import decimal
import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import PIL
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import ExifTags, Image, ImageOps

OUTPUT_DIRECTORY = Path(__file__).resolve().parent.parent / "ml/formats/testdata/reference"
RNG = np.random.default_rng(0)


def write_tables() -> list[float]:
    """Writes one table in each format of pandas and NumPy, and returns its values."""
    values = RNG.normal(size=(6, 3)) * [1, 1e-7, 1e9]
    frame = pd.DataFrame(values, columns=["a", "b", "c"]).assign(kind=pd.Categorical(["x", "y y", "é"] * 2))
    frame.to_csv(OUTPUT_DIRECTORY / "table.csv")
    frame.to_csv(OUTPUT_DIRECTORY / "table-german.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    frame.to_csv(OUTPUT_DIRECTORY / "table-utf16.txt", sep="\t", index=False, encoding="utf-16")
    frame.to_csv(OUTPUT_DIRECTORY / "table.tsv.gz", sep="\t", index=False, compression={"method": "gzip", "mtime": 0})
    frame.set_axis([9, 4, 7, 1, 0, 3]).to_parquet(OUTPUT_DIRECTORY / "table-index.parquet")
    for codec in ("none", "snappy", "gzip", "brotli", "lz4", "zstd"):
        table = pa.Table.from_pandas(frame).replace_schema_metadata()
        pq.write_table(
            table,
            OUTPUT_DIRECTORY / f"table-{codec}.parquet",
            compression=codec,
            row_group_size=4,
            data_page_version="2.0" if codec == "zstd" else "1.0",
        )
    pd.DataFrame(values).to_csv(OUTPUT_DIRECTORY / "numbers-pandas.csv")
    np.savetxt(OUTPUT_DIRECTORY / "numbers.txt", values)
    np.savetxt(OUTPUT_DIRECTORY / "numbers-header.txt", values, header="a b c")
    for version in (1, 2, 3):
        with (OUTPUT_DIRECTORY / f"numbers-v{version}.npy").open("wb") as file:
            np.lib.format.write_array(file, values, version=(version, 0))
    return [float(v) for v in values.ravel()]


def write_parquet_types() -> None:
    columns: dict[str, Any] = {f"int{bits}": pa.array([-(2 ** (bits - 1)), None, 7], f"int{bits}") for bits in (8, 16, 32, 64)}
    columns |= {f"uint{bits}": pa.array([2**bits - 1, None, 7], f"uint{bits}") for bits in (8, 16, 32, 64)}
    columns |= {f"float{bits}": pa.array(np.array([-1.5, np.nan, 7], f"float{bits}")) for bits in (16, 32, 64)}
    cents = [decimal.Decimal("-1234.56"), None, decimal.Decimal("0.07")]
    columns |= {
        "decimal": pa.array(cents, pa.decimal128(30, 2)),
        "small decimal": pa.array(cents, pa.decimal128(8, 2)),
        "bool": [True, None, False],
        "digits": ["1.5", "NA", "7"],
        "nothing": [None] * 3,
        "text": ["a", None, " c "],
        "date": [datetime.date(2024, 2, 29)] * 3,
        "time": [datetime.datetime(2024, 2, 29, 13, 5, 1, 500000)] * 3,
        "long id": [2**53 + 1, 5, -1],
        "embedding": pa.array([[1, 2], [3, 4], [5, 6]], pa.list_(pa.float32(), 2)),
        "holes": [None, [1.0, None], [3.0, 4.0]],
        "ragged": [[1], [2, 3], [4]],
        "words": [["a"], ["b", "c"], []],
        "point": [{"x": 1.5}, None, {"x": 2.5}],
    }
    pq.write_table(pa.table(columns), OUTPUT_DIRECTORY / "types.parquet", store_decimal_as_integer=True, row_group_size=2)


def write_arrays() -> None:
    """Writes the values 0 to 23, minus 5 for signed types, in every dtype, byte order and memory order, and arrays of labels."""
    members: dict[str, Any] = {}
    for dtype in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"):
        values = np.arange(24).reshape(2, 3, 4) - (0 if dtype[0] == "u" else 5)
        members[f"{dtype} little C"] = values.astype("<" + dtype)
        members[f"{dtype} big Fortran"] = np.asfortranarray(values.astype(">" + dtype))
    np.savez(OUTPUT_DIRECTORY / "types.npz", **members)
    np.savez_compressed(OUTPUT_DIRECTORY / "types-compressed.npz", **members)
    classes = np.array([2, 0, 1])
    np.savez_compressed(
        OUTPUT_DIRECTORY / "odd.npz",
        ints=classes,
        floats=classes.astype(">f4")[:, None],
        hot=np.eye(3, dtype=bool)[classes],
        bools=classes > 0,
        unicode=np.array(["é", "T cell", "b"], ">U6"),
        bytes=np.array([b"a", b"bc", b"d"]),
        fractions=classes / 4,
        objects=np.array(["a", None], object),
        complex=np.ones((2, 2), complex),
        fields=np.zeros(2, [("a", "f4"), ("shape", "i4")]),
        dates=np.zeros(2, "datetime64[s]"),
        scalar=np.float32(1),
        empty=np.zeros((0, 3)),
    )
    np.savez(OUTPUT_DIRECTORY / "xy.npz", X=np.array([[1.5, 2], [3, 4], [5, 6]]), y=classes)


def to_planar_pixels(image: Image.Image) -> list[int]:
    return [int(v) for v in np.atleast_3d(np.asarray(image)).transpose(2, 0, 1).ravel()]


def write_images() -> dict[str, Any]:
    """Writes the image files. Returns the shape and pixels that Pillow decodes from each, by file name."""
    (OUTPUT_DIRECTORY / "images").mkdir()
    rgb = Image.fromarray(RNG.integers(0, 256, (2, 3, 3), dtype=np.uint8)).resize((6, 5), Image.Resampling.BICUBIC)
    rgba = rgb.copy()
    rgba.putalpha(Image.fromarray(RNG.integers(0, 256, (5, 6), dtype=np.uint8)))
    grey = rgb.convert("L")
    cases: dict[str, Any] = {}

    def add_case(name: str, image: Image.Image, expected: Image.Image | None = None, **options: Any) -> None:
        image.save(OUTPUT_DIRECTORY / "images" / name, **options)
        expected = expected or ImageOps.exif_transpose(Image.open(OUTPUT_DIRECTORY / "images" / name)).convert("RGB")
        cases[name] = {
            "shape": {"channels": len(expected.mode), "height": expected.height, "width": expected.width},
            "pixels": to_planar_pixels(expected),
        }

    add_case("rgb.png", rgb)
    add_case("palette.png", rgb.quantize(8))
    add_case("rgba.png", rgba, Image.alpha_composite(Image.new("RGBA", rgba.size, "white"), rgba).convert("RGB"))
    add_case("to-grey.png", rgb, grey)
    add_case("grey16.png", Image.fromarray(np.asarray(grey).astype(np.uint16) * 257), grey)
    add_case("bits.png", grey.convert("1"), grey.convert("1").convert("L"))
    noise = Image.fromarray(RNG.integers(0, 256, (23, 31, 3), dtype=np.uint8))
    add_case("shrunk.png", noise, noise.resize((6, 5), Image.Resampling.BILINEAR))
    add_case("grown.png", grey, grey.resize((9, 8), Image.Resampling.BILINEAR))
    add_case("cmyk.jpg", rgb.convert("CMYK"))
    add_case("progressive.JPEG", rgb, progressive=True, subsampling=0)
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        add_case(f"exif{orientation}.jpg", rgb, exif=exif, subsampling=0, optimize=True)

    channels_first = np.stack([np.asarray(rgb), 255 - np.asarray(rgb)]).transpose(0, 3, 1, 2)
    channels_last = channels_first.transpose(0, 2, 3, 1)
    opaque = np.concatenate([channels_last, np.full((2, 5, 6, 1), 255, np.uint8)], axis=3)
    np.savez_compressed(
        OUTPUT_DIRECTORY / "images.npz",
        first=np.ascontiguousarray(channels_first),
        last=channels_last,
        fortran=np.asfortranarray(channels_last),
        unit=(channels_first / 255).astype(np.float32),
        half=(channels_last / 255).astype(np.float16),
        floats=channels_last.astype(">f8"),
        ints=channels_first.astype(np.int64),
        opaque=opaque,
        deep=channels_first.astype(np.uint16) * 257,
    )
    return cases


def main() -> None:
    shutil.rmtree(OUTPUT_DIRECTORY, ignore_errors=True)
    OUTPUT_DIRECTORY.mkdir(parents=True)
    versions = {"numpy": np.__version__, "pandas": pd.__version__, "pyarrow": pa.__version__, "Pillow": PIL.__version__}
    reference = {"versions": versions, "table": write_tables(), "images": write_images()}
    write_parquet_types()
    write_arrays()
    (OUTPUT_DIRECTORY / "reference.json").write_text(json.dumps(reference, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
