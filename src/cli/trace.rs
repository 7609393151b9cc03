//! `--trace`: `tracing` spans as a file of trace events, which Perfetto opens.

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;
use tracing::field::{Field, Visit};
use tracing::{Event, Subscriber, span};
use tracing_subscriber::layer::{self, Layer, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;

const GPU_TRACK: u64 = 0;

struct Sink {
    out: BufWriter<File>,
    /// When the last GPU pass ended. Passes run one after another, however early they were submitted.
    gpu_free_us: f64,
}

#[derive(Clone)]
pub struct Trace {
    sink: Arc<Mutex<Sink>>,
    start: Instant,
}

#[derive(Default)]
struct Fields(Map<String, Value>);

impl Visit for Fields {
    fn record_f64(&mut self, field: &Field, value: f64) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_debug(&mut self, _: &Field, _: &dyn std::fmt::Debug) {}
}

fn track_name(track: u64, name: &str) -> Value {
    json!({ "ph": "M", "pid": 1, "tid": track, "name": "thread_name", "args": { "name": name } })
}

impl Trace {
    pub fn start(path: &Path) -> Result<Self> {
        let mut out = BufWriter::new(crate::base::files::create(path)?);
        write!(out, "[{}", track_name(GPU_TRACK, "GPU"))?;
        let trace = Self { sink: Arc::new(Mutex::new(Sink { out, gpu_free_us: 0.0 })), start: Instant::now() };
        tracing::subscriber::set_global_default(tracing_subscriber::registry().with(trace.clone()))?;
        Ok(trace)
    }

    pub fn finish(&self) -> Result<()> {
        let out = &mut self.sink.lock().out;
        writeln!(out, "]").and_then(|()| out.flush()).context("cannot write the trace")
    }

    fn now_us(&self) -> f64 {
        self.start.elapsed().as_secs_f64() * 1e6
    }

    fn write(&self, event: &Value) {
        write!(self.sink.lock().out, ",\n{event}").ok();
    }

    fn thread_track(&self) -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(GPU_TRACK + 1);
        thread_local!(static TRACK: std::cell::OnceCell<u64> = const { std::cell::OnceCell::new() });
        TRACK.with(|track| {
            *track.get_or_init(|| {
                let track = NEXT.fetch_add(1, Relaxed);
                self.write(&track_name(track, std::thread::current().name().unwrap_or("worker")));
                track
            })
        })
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Trace {
    fn enabled(&self, metadata: &tracing::Metadata<'_>, _: layer::Context<'_, S>) -> bool {
        metadata.target().starts_with("orogen") || ["gpu", "counter"].contains(&metadata.target())
    }

    fn on_new_span(&self, attributes: &span::Attributes<'_>, id: &span::Id, context: layer::Context<'_, S>) {
        let (mut fields, kind) = (Fields::default(), attributes.metadata().name());
        attributes.record(&mut fields);
        let name =
            fields.0.remove("op").as_ref().and_then(Value::as_str).map_or(kind.into(), |op| format!("{kind}: {op}"));
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert((name, self.now_us(), fields));
        }
    }

    fn on_close(&self, id: span::Id, context: layer::Context<'_, S>) {
        if let Some((name, start, Fields(arguments))) =
            context.span(&id).and_then(|span| span.extensions_mut().remove::<(String, f64, Fields)>())
        {
            self.write(&json!({ "ph": "X", "cat": "cpu", "pid": 1, "tid": self.thread_track(), "name": name, "ts": start, "dur": self.now_us() - start, "args": arguments }));
        }
    }

    fn on_event(&self, event: &Event<'_>, _: layer::Context<'_, S>) {
        let mut fields = Fields::default();
        event.record(&mut fields);
        if event.metadata().target() == "counter" {
            for (name, value) in &fields.0 {
                self.write(
                    &json!({ "ph": "C", "pid": 1, "name": name, "ts": self.now_us(), "args": { "value": value } }),
                );
            }
        }
        if let [Some(ago), Some(length)] = ["ago_ms", "ms"].map(|name| Some(fields.0.get(name)?.as_f64()? * 1e3)) {
            let start = {
                let free = &mut self.sink.lock().gpu_free_us;
                let start = (self.now_us() - ago).max(*free);
                *free = start + length;
                start
            };
            self.write(&json!({ "ph": "X", "cat": "gpu", "pid": 1, "tid": GPU_TRACK, "name": fields.0.get("op"), "ts": start, "dur": length, "args": { "submit": fields.0.get("submit"), "calibrated": fields.0.get("calibrated") } }));
        }
    }
}
