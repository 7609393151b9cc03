"""Times a peer tool and then Orogen on the same work, and checks both outputs. Run it with scripts/peers.

The ratio is the peer's time over Orogen's. The exit status is 1 if a program fails or a check does. A missed goal is
shown but leaves the status alone, since times vary with the machine and its load.
"""

import argparse
import json
import sys
import tempfile
import textwrap
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import blender_jobs
import gdal_jobs
import library_jobs
from blender_jobs import BLUR, RAISE
from harness import QUICK_SIDE, Bench, Failed, Json, Result, Skipped


@dataclass(frozen=True)
class Job:
    name: str
    run: Callable[[Bench], Result]
    goal: float | None = None


def opening(form: str, name: str, options: str, goal: float) -> Job:
    return Job(f"open {form}", partial(gdal_jobs.to_float_tiff, name=name, options=options), goal)


JOBS = [
    Job("raise dab, 1025², radius 32", partial(blender_jobs.dab, brush=RAISE, full_radius=32), 100),
    Job("raise dab, 1025², radius 128", partial(blender_jobs.dab, brush=RAISE, full_radius=128), 60),
    Job("raise dab, 1025², radius 256", partial(blender_jobs.dab, brush=RAISE, full_radius=256), 60),
    Job("blur dab, 1025², radius 128", partial(blender_jobs.dab, brush=BLUR, full_radius=128), 50),
    Job("clay frame, 2049²", blender_jobs.frame, 25),
    Job("stream-power step, 1025²", library_jobs.stream_power, 15),
    Job("filling hollows, 4097²", library_jobs.fill, 3),
    Job("flow, 4097²", library_jobs.flow, 15),
    Job("whole natural erosion, 2049²", partial(library_jobs.whole_erosion, method="natural"), 1),
    Job("whole hydraulic erosion, 2049²", partial(library_jobs.whole_erosion, method="hydraulic"), 1),
    Job("whole thermal erosion, 2049²", partial(library_jobs.whole_erosion, method="thermal"), 4),
    Job("8-octave fbm, 4097²", library_jobs.fbm, 5),
    Job("GeoTIFF to 16-bit PNG, 4097²", gdal_jobs.tiff_to_png, 7),
    Job("PNG to GeoTIFF, 4097²", gdal_jobs.png_to_tiff, 3),
    opening("LZW GeoTIFF, 4097²", "in.tif", "-ot Int16 -co COMPRESS=LZW", 2.5),
    opening("Deflate GeoTIFF, 4097²", "in.tif", "-co COMPRESS=DEFLATE -co PREDICTOR=3 -co TILED=YES", 2.5),
    opening("LERC GeoTIFF, 4097²", "in.tif", "-co COMPRESS=LERC -co MAX_Z_ERROR=0.001 -co TILED=YES", 2),
    opening(".bil, 4097²", "in.bil", "-of EHdr", 2),
    opening(".xyz, 1025²", "in.xyz", "-of XYZ -outsize 1025 1025", 2),
    Job("cubic resample, 4097² to 2049²", gdal_jobs.resample, 3),
    Job("slope map, 4097²", gdal_jobs.slope, 5),
    Job("mesh within 1 m, 2049²", library_jobs.mesh, 5),
    Job("valid .glb", library_jobs.gltf_validator),
    *(Job(f"import .{kind}", partial(blender_jobs.imports, extension=kind)) for kind in ("glb", "obj", "stl")),
]
COLUMNS = "{:<31} {:<33} {:>9} {:>9} {:>7} {:>5}  {}"


def perform(job: Job, bench: Bench) -> Json:
    skipped = None
    try:
        result = job.run(bench)
    except Skipped as reason:
        result, skipped = Result(""), str(reason)
    except (Failed, OSError) as error:
        result = Result("", faults=[str(error)])
    ratio = result.peer_ms / result.orogen_ms if result.peer_ms and result.orogen_ms else None
    goal = None if bench.quick else job.goal
    if result.faults:
        status = "FAILED"
    elif skipped:
        status = f"skipped: {skipped}"
    elif ratio and goal:
        status = "met" if ratio >= goal else "missed"
    else:
        status = "passed"
    return {"job": job.name, "quick": bench.quick, **asdict(result), "ratio": ratio, "goal": goal, "status": status}


def figure(value: object, digits: int = 4) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}"
    return "-" if value is None else str(value)


def show(row: Json) -> None:
    figures = (figure(row[key], 3) for key in ("peer_ms", "orogen_ms", "ratio", "goal"))
    print(COLUMNS.format(row["job"], row["peer"], *figures, row["status"]))
    for fault in row["faults"]:
        print(f"    {fault}")


def show_measured(rows: list[Json]) -> None:
    print("\nMeasured by the checks:")
    for row in rows:
        if row["measured"]:
            figures = " ".join(f"{name}={figure(value)}" for name, value in row["measured"].items())
            print(textwrap.fill(f"{row['job']}: {figures}", 120, initial_indent="  ", subsequent_indent="      "))
    if any(row["ratio"] and row["peer"].startswith("Blender") for row in rows):
        print("\nBlender sculpts and draws general meshes, which is harder than a height grid.")


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/peers", description=__doc__)
    parser.add_argument("--only", metavar="TEXT", default="", help="run the jobs whose names contain this")
    parser.add_argument("--quick", action="store_true", help=f"try the jobs on {QUICK_SIDE}² grids, with no goals")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each job")
    parser.add_argument("--orogen", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--peers", type=Path, required=True, help=argparse.SUPPRESS)
    args = parser.parse_args()
    jobs = [job for job in JOBS if args.only.lower() in job.name.lower()]
    if not jobs:
        parser.error(f"no job's name contains {args.only!r}. The jobs are:\n  " + "\n  ".join(job.name for job in JOBS))

    if args.quick:
        print(f"A quick run: the sizes in the names are scaled down to {QUICK_SIDE}² grids.", file=sys.stderr)
    if not args.json:
        print(COLUMNS.format("Job", "Peer", "Peer ms", "Orogen ms", "Ratio", "Goal", "Result"), flush=True)
    rows = []
    for job in jobs:
        with tempfile.TemporaryDirectory(prefix="orogen-peers-") as folder:
            row = perform(job, Bench(args.orogen.resolve(), args.peers.resolve(), Path(folder), args.quick))
        if args.json:
            print(json.dumps(row))
        else:
            show(row)
        sys.stdout.flush()
        rows.append(row)
    if not args.json:
        show_measured(rows)
    return int(any(row["faults"] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
