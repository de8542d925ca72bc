"""`sim.check`: finds the operator folders under some paths, and examines each."""

import os
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ascend_sim._base.errors import SimError, UsageError
from ascend_sim._base.soc import DEFAULT_SOC, Soc
from ascend_sim._base.tables import FilePath
from ascend_sim._folders.folder import Folder, operator_folders
from ascend_sim._folders.loader import FolderOperator, operator_of
from ascend_sim._frontends.cpp.builds import Options
from ascend_sim._frontends.cpp.chips import FAMILIES
from ascend_sim._frontends.cpp.compiler import compiler
from ascend_sim._runtime.device import Device
from ascend_sim._tools.catalogue import reference_in
from ascend_sim._tools.check.calls import MAX_CALLS, Call
from ascend_sim._tools.check.examination import Examination
from ascend_sim._tools.check.results import Check, CheckedOperator, Status
from ascend_sim._tools.check.subject import Subject
from ascend_sim._tools.executors import AnyExecutor, as_executor
from ascend_sim._tools.reruns import chip_spelling, finding_flags


@dataclass(frozen=True, kw_only=True)
class Job:
    """How to check any folder."""

    soc: Soc
    options: Options
    device_options: Mapping[str, Any]
    max_calls: int = MAX_CALLS
    reference: Callable[..., Any] | None = None
    name: str | None = None
    only: Callable[[Subject], Call] | None = None
    flags: Sequence[str] = ()
    """What a command needs to repeat it, besides the C++ options."""

    def __call__(self, path: Path) -> list[CheckedOperator]:
        family = FAMILIES[self.soc.family]
        try:
            folder = Folder(path.resolve())
            if not folder.may_be_for(family):
                reason = f"its OpDef does not name {family.compute_unit}"
                return [_unchecked(path, "not-for-soc", reason)]
            source = FolderOperator(folder, None, self.options)
            names = [self.name] if self.name else source.names(self.soc)
        except (SimError, OSError) as error:
            return [_unchecked(path, "not-built", str(error))]
        return [self._operator(path, folder, name, len(names) > 1) for name in names]

    def _operator(
        self, path: Path, folder: Folder, name: str, has_siblings: bool
    ) -> CheckedOperator:
        source = FolderOperator(folder, name, self.options)
        try:
            reference = self.reference or reference_in(folder.path, name)
            subject = Subject(source, operator_of(source, self.soc, reference), self.soc)
            unit = subject.build.family.compute_unit
            if unit not in subject.prototype.units:
                return _unchecked(path, "not-for-soc", f"its OpDef does not name {unit}", name)
            kernels = source.kernels(self.soc)
        except SimError as error:
            return _unchecked(path, "not-built", str(error), name)
        examination = Examination(subject, self.device_options)
        if self.only:
            examination.run_only(self.only(subject))
        else:
            examination.run(self.max_calls)
        sightings = sorted(examination.sightings.values(), key=lambda each: each.finding.severity)
        command = ["ascend-sim", "check", str(path), *(["--name", name] if has_siblings else [])]
        command += [*self.flags, *self.options.flags, "--call"]
        reached = {each.plan.tiling_key for each in examination.ran}
        known = {key for each in examination.ran for key in kernels.keys(self.soc, each.plan)}
        status, reason = _verdict(examination)
        return CheckedOperator(
            name=subject.prototype.name,
            path=path,
            status=status,
            reason=reason,
            calls=len(examination.ran),
            findings=[each.finding for each in sightings],
            reproductions=[shlex.join([*command, str(each.call)]) for each in sightings],
            keys=sorted(reached),
            unreached_keys=[] if self.only else sorted(known - reached),
        )


def _verdict(examination: Examination) -> tuple[Status, str]:
    unbuilt = ""
    if examination.build_error:
        which = "some of its kernels do" if examination.ran else "its kernel does"
        unbuilt = f"{which} not build: {examination.build_error}"
    if any(each.finding.severity == "error" for each in examination.sightings.values()):
        doubt = (
            "every call that was guessed fails; if the operator is not meant for it, give a case"
        )
        return "findings", unbuilt or doubt * examination.is_unsure
    if unbuilt:
        return "not-built", unbuilt
    if not examination.ran:
        advice = "no call was accepted; give one with --call, or in a case file."
        return "not-run", f"{advice} {examination.refusal or ''}".strip()
    return "clean", ""


def _unchecked(path: Path, status: Status, reason: str, name: str = "") -> CheckedOperator:
    return CheckedOperator(
        name=name or path.resolve().name, path=path, status=status, reason=reason
    )


def folders_under(paths: FilePath | Iterable[FilePath]) -> list[Path]:
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if absent := [path for path in given if not path.is_dir()]:
        raise UsageError(f"there is no folder {absent[0]}")
    found = {folder.resolve(): folder for path in given for folder in operator_folders(path)}
    if not found:
        raise UsageError(
            f"no folder at or under {', '.join(map(str, given))} has op_host/ and op_kernel/"
        )
    return list(found.values())


def run_job(
    job: Job,
    folders: Sequence[Path],
    executor: AnyExecutor | None,
    on_folder: Callable[[list[CheckedOperator]], None],
) -> Check:
    compiler()  # Its absence is no fault of any one folder.
    results: dict[Path, list[CheckedOperator]] = {}

    def finish(path: Path, result: Callable[[], list[CheckedOperator]]) -> None:
        try:
            results[path] = result()
        except Exception as error:
            if job.only and isinstance(error, UsageError):
                raise
            results[path] = [_unchecked(path, "not-run", f"{type(error).__name__}: {error}")]
        on_folder(results[path])

    if executor is None:
        for path in folders:
            finish(path, lambda path=path: job(path))  # type: ignore[misc]
    else:
        submit = as_executor(executor).submit
        futures = {submit(job, path): path for path in folders}
        for future in as_completed(futures):
            finish(futures[future], future.result)
    return Check([operator for path in folders for operator in results[path]])


def check(
    paths: FilePath | Iterable[FilePath],
    *,
    soc: str | Soc = DEFAULT_SOC,
    include_dirs: Iterable[FilePath] = (),
    defines: Mapping[str, object] | None = None,
    reference: Callable[..., Any] | None = None,
    max_calls: int = MAX_CALLS,
    executor: AnyExecutor | None = None,
    progress: Callable[[int, int], None] | None = None,
    **device_options: Any,
) -> Check:
    """Build every operator folder under some paths, and run each on the shapes that hurt.

    Args:
        reference: As for `load_op`. By default, that of a folder's `reference.py`, if any.
        max_calls: How many calls to run for each operator, besides those that shrink a failure.
        executor: Checks each folder as a task. Its workers must see the same files.
        progress: Is told how many folders are done, and of how many.
        device_options: For each `Device`, such as `pedantic` or `suppress`.
    """
    if max_calls < 1:
        raise UsageError(f"max_calls must be at least 1, not {max_calls}")
    device = Device(soc, **device_options)
    spelling = chip_spelling(device.soc)
    flags = [] if spelling == DEFAULT_SOC else ["--soc", spelling]
    job = Job(
        soc=device.soc,
        options=Options.of(include_dirs, defines),
        device_options=device_options | {"suppress": device.suppress},
        max_calls=max_calls,
        reference=reference,
        flags=[*flags, *finding_flags(device.suppress, device.pedantic)],
    )
    folders = folders_under(paths)
    done = iter(range(1, len(folders) + 1))
    return run_job(
        job, folders, executor, lambda _: progress and progress(next(done), len(folders))
    )
