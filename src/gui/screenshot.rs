//! `--screenshot`: saves the window once it has loaded, and closes it.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use eframe::egui::{ColorImage, Context, ViewportCommand};

use super::kit::readiness::Readiness;
use crate::store::{self, Overwrite, write_whole};

/// egui sizes some widgets from the frame before.
const SETTLING_FRAMES: u32 = 2;

#[derive(Clone, Default)]
pub struct Outcome(Arc<OnceLock<Result<(), String>>>);

impl Outcome {
    pub fn result(&self) -> Result<()> {
        let closed_early = Err("The window was closed before the screenshot was taken.".to_owned());
        self.0.get().cloned().unwrap_or(closed_early).map_err(|message| anyhow!(message))
    }

    fn finish(&self, ctx: &Context, result: Result<(), String>) {
        self.0.get_or_init(|| result);
        ctx.send_viewport_cmd(ViewportCommand::Close);
    }
}

pub struct Screenshot {
    path: PathBuf,
    ready_frames: u32,
    pub outcome: Outcome,
}

impl Screenshot {
    pub fn new(path: PathBuf) -> Self {
        Self { path, ready_frames: 0, outcome: Outcome::default() }
    }

    /// The picture is of the frame after the request. The others are laid out, but not worth painting.
    pub fn is_due(&self) -> bool {
        self.ready_frames >= SETTLING_FRAMES && self.outcome.0.get().is_none()
    }

    pub fn after_frame(&mut self, ctx: &Context, readiness: Readiness) {
        match readiness {
            // Work can end just after it has woken the window.
            Readiness::Loading if self.ready_frames < SETTLING_FRAMES => {
                self.ready_frames = 0;
                ctx.request_repaint_after_secs(0.05);
            }
            Readiness::Loading => {}
            Readiness::Failed(message) => self.outcome.finish(ctx, Err(message)),
            Readiness::Ready => {
                self.ready_frames += 1;
                if self.ready_frames < SETTLING_FRAMES {
                    ctx.request_repaint();
                } else if self.ready_frames == SETTLING_FRAMES {
                    let (path, outcome, closing) = (self.path.clone(), self.outcome.clone(), ctx.clone());
                    ctx.request_screenshot(move |image| {
                        let write = |temporary: &Path| {
                            write_png(temporary, &image).map_err(|error| store::Error::Storage(error.to_string()))
                        };
                        outcome
                            .finish(&closing, write_whole(&path, Overwrite::Replace, write).map_err(|e| e.to_string()));
                    });
                }
            }
        }
    }
}

fn write_png(path: &Path, image: &ColorImage) -> Result<()> {
    let mut encoder =
        png::Encoder::new(BufWriter::new(File::create(path)?), image.width() as u32, image.height() as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let pixels: Vec<[u8; 3]> = image.pixels().iter().map(|pixel| [pixel.r(), pixel.g(), pixel.b()]).collect();
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}
