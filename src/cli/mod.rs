//! Subcommands, turned into commands.

mod args;
mod bench;
mod reference;
mod terminal;
mod trace;

use crate::app;
use crate::base::{files, schema::Patch};
use crate::editor::{Command, Export, GridEdit, Opening, Output, RenderBackend, Viewing, script};
use crate::formats::{Import, Picture};
use crate::gpu::{self, GpuOptions};
use crate::landform::Resize;
use crate::project::{self, recovery};
use crate::view::{Asset, Material, Preset, View};
use anyhow::{Context, Result, ensure};
use args::{Cli, Task, WindowArgs};
use clap::{CommandFactory, Parser, error::ErrorKind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use terminal::{Terminal, print};

pub fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| misspelt_subcommand().unwrap_or(error).exit());
    if let Some(conflict) = cli.conflict() {
        Cli::command().error(ErrorKind::ArgumentConflict, conflict).exit();
    }
    let result = cli.trace.as_deref().map(trace::Trace::start).transpose().and_then(|trace| {
        let result = match cli.task {
            Some(task) => run(task, &cli.gpu),
            None => open_window(cli.window, cli.gpu),
        };
        result.and(trace.map_or(Ok(()), |trace| trace.finish()))
    });
    if let Err(error) = &result {
        crate::say!("error: {}", crate::base::explain(error));
    }
    ExitCode::from(if gpu::validation_messages() > 0 { 3 } else { u8::from(result.is_err()) })
}

/// The first word may also be a file, so clap blames a misspelt subcommand on the words after it.
fn misspelt_subcommand() -> Option<clap::Error> {
    let word = std::env::args_os().nth(1).filter(|word| !Path::new(word).exists())?.into_string().ok()?;
    let mut command = Cli::command();
    let names = command.get_subcommands().map(|known| known.get_name());
    let meant = names
        .min_by_key(|name| strsim::damerau_levenshtein(name, &word))
        .filter(|name| (1..=2).contains(&strsim::damerau_levenshtein(name, &word)))?;
    let message = format!("`{word}` is neither a file nor a subcommand; did you mean `{meant}`?");
    Some(command.error(ErrorKind::InvalidSubcommand, message))
}

fn open_window(args: WindowArgs, gpu: GpuOptions) -> Result<()> {
    let script = args.script.as_deref().map(script::read).transpose()?.unwrap_or_default();
    let open = args.file.as_deref().map(|path| args.import.of(path));
    app::run(app::Launch {
        open,
        script,
        size: args.size,
        record: args.record,
        record_camera: args.record_camera,
        stats: args.stats,
        present_mode: args.present_mode.unwrap_or_default(),
        gpu,
    })
}

fn run(task: Task, gpu: &GpuOptions) -> Result<()> {
    let mut terminal = Terminal::new(gpu);

    match task {
        Task::Run { script, json } => script::read(&script)?.iter().try_for_each(|(number, command)| {
            let line = terminal.apply(command.clone()).with_context(|| format!("line {number}"))?;
            if json || !command.changes_work() { terminal.report(line, json) } else { Ok(()) }
        }),
        Task::Info { input } => {
            terminal.open(&input).and_then(|()| terminal.report(terminal.editor.info(), input.json))
        }
        Task::Convert { input, out, export: options } => {
            let export = options.to(&out);
            let saves = project::is_named(&out);
            ensure!(
                !saves || export == Export { path: out.clone(), ..Export::default() },
                "a project takes no export option but `--resize`"
            );
            if !saves
                && options.resize.is_none()
                && let Some(report) =
                    terminal.editor.stream(&input.import.of(&input.path), &export, &terminal.progress)?
            {
                terminal.tell();
                return terminal.report(report, input.json);
            }
            terminal.open(&input)?;
            if saves && let Some([columns, rows]) = options.resize {
                terminal.apply(GridEdit::Resize(Resize {
                    columns: Some(columns),
                    rows: Some(rows),
                    ..Resize::default()
                }))?;
            }
            let export = Export { size: options.resize, ..export };
            let results = terminal.apply(if saves { Output::Save { path: out } } else { Output::Export(export) })?;
            terminal.report(results, input.json)
        }
        Task::Build { project, tile, json } => {
            ensure!(project::is_named(&project), "`build` takes a project, whose name ends in .orogen");
            terminal.apply(Opening::Open(Import::of(project)))?;
            let results = terminal.apply(Output::Build { tile })?;
            terminal.report(results, json)
        }
        Task::Render { input, out, size } => {
            Picture::check_name(&out)?;
            terminal.editor.aspect = size[0] as f64 / size[1] as f64;
            terminal.open(&input)?;
            let saved = &terminal.editor.view_state.view;
            terminal.apply(Viewing::View(Patch::between(
                saved,
                &View { freeze: false, upload_all: false, force_passes: false, ..saved.clone() },
            )))?;
            let line = terminal.apply(Output::Render { path: Some(out), size: Some(size), frames: Some(0) })?;
            if input.json { terminal.report(line, true) } else { Ok(()) }
        }
        Task::Texture { input, out, bands, size } => {
            Picture::check_name(&out)?;
            terminal.open(&input)?;
            bake_texture(&terminal, bands, size)?.save(&out, &terminal.progress)?;
            terminal.tell();
            if input.json {
                terminal.report(serde_json::json!({ "files": [out.to_string_lossy()] }), true)
            } else {
                Ok(())
            }
        }
        Task::Recover { to } => recover(&mut terminal, to.as_deref()),
        Task::Bench(args::BenchArgs { report: Some(path), sizes, .. }) => {
            bench::write_report(&path, sizes.into_iter().max().unwrap_or(2049), gpu)
        }
        Task::Bench(args) => bench::run(&mut terminal, &args),
        Task::Schema { markdown: true } => print(reference::markdown()),
        Task::Schema { markdown: false } => print(serde_json::to_string_pretty(crate::base::schema::of::<Command>())?),
        Task::Completions { shell } => {
            let mut text = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "orogen", &mut text);
            print(String::from_utf8_lossy(&text))
        }
    }
}

fn bake_texture(terminal: &Terminal, bands: Option<Vec<PathBuf>>, size: Option<[usize; 2]>) -> Result<Picture> {
    let mut terrain = terminal.editor.terrain().clone();
    let mut look = terminal.editor.document().look.clone();
    let grid = *terrain.grid();
    if let Some(paths) = bands {
        let images: Vec<String> = paths.iter().map(|path| path.to_string_lossy().into()).collect();
        let scale = grid.extent().max_element();
        let band = |(material, image): (Material, &String)| Material { texture: image.clone(), scale, ..material };
        look.materials = Preset::Temperate.materials().into_iter().zip(&images).map(band).collect();
        look.assets = images.iter().map(|image| Ok((image.clone(), Asset::load(image)?))).collect::<Result<_>>()?;
        look.texturing.rules = false;
        look.texturing.drape = None;
        look.sky.images.clear();
        look.ramps.clear();
        terrain = crate::terrain::Terrain::new(grid, terrain.surface().clone());
    }
    terminal.headless.bake(
        &terrain,
        &look,
        crate::view::Bake::Colour,
        size.map_or((grid.columns, grid.rows), Into::into),
        &terminal.progress,
    )
}

fn recover(terminal: &mut Terminal, to: Option<&Path>) -> Result<()> {
    let leftovers = recovery::leftovers(&recovery::folder()?);
    let Some(to) = to else {
        if leftovers.is_empty() {
            crate::say!("there is no unsaved work to recover");
        }
        let line = |work: &recovery::Leftover| {
            print(format_args!("{}\t{} ago\t{}", work.name, indicatif::HumanDuration(work.age), work.path.display()))
        };
        return leftovers.iter().try_for_each(line);
    };
    let newest = leftovers.first().context("there is no unsaved work to recover")?;
    terminal.apply(Opening::Open(Import::of(&newest.path)))?;
    let is_base = newest.base.as_ref().is_some_and(|base| files::same(base, to));
    ensure!(
        !is_base || terminal.editor.project_path().is_some(),
        "{} has been saved since; choose another name to keep both",
        to.display()
    );
    terminal.apply(Output::Save { path: to.into() })?;
    newest.clear();
    print(to.display())
}
