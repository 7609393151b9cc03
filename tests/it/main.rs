//! Every integration test, in one binary. Random tests are seeded, so a failure repeats.

mod command_line;
mod exports;
mod hostile;
mod imports;
mod landforms;
mod layers;
mod manual;
mod pictures;
mod projects;
mod random;
mod rig;
mod sculpting;
mod window;
