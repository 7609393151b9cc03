//! What commands report.

use super::ExportReport;
use serde::Serialize;
use serde_json::Value;

/// In JSON, each is one flat object.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Report {
    Nothing {},
    Info(Info),
    Height {
        height: Option<f64>,
    },
    Pick {
        point: Option<[f64; 3]>,
    },
    Stroke {
        dabs: usize,
    },
    /// The steepest grade in per cent, the volumes in cubic metres, and the length in metres.
    Road {
        grade: f64,
        cut: f64,
        fill: f64,
        length: f64,
    },
    Lake {
        level: f64,
    },
    Export(Box<ExportReport>),
    Render(RenderReport),
    Flight(FlightReport),
}

#[derive(Clone, Debug, Serialize)]
pub struct Info {
    pub columns: usize,
    pub rows: usize,
    pub width: f64,
    pub length: f64,
    pub triangles: u64,
    pub min: f32,
    pub max: f32,
    pub voids: usize,
    pub layers: Vec<String>,
}

/// Times are medians over the frames that were timed.
#[derive(Clone, Debug, Serialize)]
pub struct RenderReport {
    pub upload_bytes: usize,
    pub triangles: usize,
    pub frame_ms: f64,
    pub cpu_ms: f64,
    pub gpu_ms: f64,
    #[serde(serialize_with = "in_order")]
    pub passes: Vec<(&'static str, f64)>,
    pub patches: usize,
    pub pages: usize,
    /// The plants and rocks that were drawn.
    pub objects: usize,
    pub devices: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct FlightReport {
    pub frames: usize,
    pub p50_ms: f64,
    pub p99_ms: f64,
    pub worst_ms: f64,
    pub max_upload_bytes: usize,
    pub max_relit_texels: usize,
    /// The frames whose budget left something for later.
    pub incomplete_frames: usize,
    /// Of pipelines, on the frames' path.
    pub compiles: usize,
    pub idles: usize,
}

fn in_order<S: serde::Serializer>(passes: &[(&str, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(passes.iter().copied())
}

/// A report as names and values for people to read.
pub fn describe(report: &impl Serialize) -> Vec<(String, String)> {
    let Ok(Value::Object(fields)) = serde_json::to_value(report) else { return Vec::new() };
    fields.into_iter().map(|(name, value)| (name, text(&value))).collect()
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let is_table = items.iter().any(Value::is_object);
            items.iter().map(if is_table { row } else { text }).collect::<Vec<_>>().join(if is_table {
                "\n"
            } else {
                ", "
            })
        }
        // Nine digits hold any height exactly, and drop the noise of `f64` arithmetic.
        Value::Number(number) if number.is_f64() => {
            format!("{:.8e}", number.as_f64().unwrap_or_default()).parse::<f64>().unwrap_or_default().to_string()
        }
        Value::Null => "none".into(),
        other => other.to_string(),
    }
}

fn row(value: &Value) -> String {
    value.as_object().into_iter().flat_map(|fields| fields.values()).map(text).collect::<Vec<_>>().join(" at ")
}
