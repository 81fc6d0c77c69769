import polars as pl
import pytest

from linsep import MaxEnt, read

TABLE = pl.DataFrame(
    {
        "size": [1.5, 2, 3, 4],
        "town": ["a/b", "San Remo", None, "a/b"],
        "year": [2020, 2020, 2021, 2022],
        "late": [0, 1, 1, 0],
    }
)


@pytest.mark.parametrize("pattern", ["", "**/*.parquet"])
def test_hive_partitions_as_pyarrow_writes_them(tmp_path, pattern):
    TABLE.to_pandas().to_parquet(root := tmp_path / "run=7", partition_cols=["town", "year"])
    X, y = read(root / pattern)
    assert X.with_columns(late=y).sort("size").rows() == TABLE.rows()


def test_partitions_that_the_shell_has_listed(tmp_path):
    TABLE.to_pandas().to_parquet(root := tmp_path / "run=7", partition_cols=["year"])
    X, y = read(sorted(root.glob("*/*.parquet")))
    assert X.with_columns(late=y).rows() == TABLE.rows()
    assert read(root / "year=2022", like=MaxEnt().fit(X, y))[0].rows() == [(4, "a/b", 2022)]


@pytest.mark.parametrize("has_header", [True, False])
def test_parts_of_csv_as_spark_writes_them(tmp_path, has_header):
    for (year,), part in TABLE.group_by("year"):
        (folder := tmp_path / f"year={year}").mkdir()
        part.select("size", "late").write_csv(folder / "part-0.csv", include_header=has_header)
        (folder / ".part-0.csv.crc").write_bytes(b"\0")
    X, y = read(tmp_path)
    assert X.with_columns(late=y).rows() == TABLE.drop("town").rows()
    assert read(tmp_path, like=MaxEnt().fit(X, y))[0].equals(X)
