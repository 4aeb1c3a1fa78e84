//! Drives the real binary in temporary folders. Only the ignored tests need a download.

mod damage;
mod eval;
mod exchange;
mod feedback;
mod folders;
mod index;
mod keywords;
mod library;
mod manual;
mod model;
mod sandbox;
mod search;
mod semantic;
mod serve;
mod served;
mod trees;
mod work;
