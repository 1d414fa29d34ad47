//! Finds the images that materials name, and decodes them in parallel within the memory budget.
//!
//! An *image* is a file. A [`Picture`] is what a material shows, made from one or two images. Both are identified by
//! their index in the cache.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::PathBuf;

use super::picture::Picture;
use crate::assets::images::{self, ImageHeader};
use crate::assets::pixels::{Light, Pixels};
use crate::assets::{Finder, Found, Resolver, Sought};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::{Context, Stage};
use crate::mesh::names::Interner;
use crate::mesh::{Material, TextureMap};

/// The most pictures that one job makes. A job holds all its results until it ends.
const LARGEST_JOB: usize = 16;

pub(crate) struct Image {
    pub found: Found,
    pub header: ImageHeader,
}

/// The images and pictures of a mesh's materials. It holds no pixels: [`Self::decode`] produces those on demand.
pub(crate) struct TextureCache {
    finder: Finder,
    /// Each pair of a library folder and a texture path that has been looked up. `outcomes` has the image that it led
    /// to.
    paths: Interner,
    outcomes: Vec<Option<u32>>,
    /// The image of each file found, so that different paths to one file share it.
    identities: HashMap<(usize, usize, PathBuf), Option<u32>>,
    images: Vec<Image>,
    pictures: Vec<Picture>,
    picture_indices: HashMap<Picture, usize>,
}

/// Pictures that are made together because they share an image.
type DecodeJob = Vec<usize>;

/// The bytes that the images being decoded may take together: a little over half of the memory budget. That is at least
/// 512 MiB by default, so sizes that are powers of two fit exactly.
fn image_budget(context: &Context) -> u64 {
    context.budget.bytes() as u64 / 1000 * 537
}

/// Warns that an image could not be read.
pub(crate) fn warn_unusable(found: &Found, error: &io::Error, warnings: &mut Warnings) {
    let message = format!("left out the texture `{}`: {}", found.asset.shown(), error.to_string().escape_debug());
    match warnings.get(WarningKind::MissingTexture) {
        // Each broken image is named, as long as that leaves the warning readable.
        Some(known) if known.message().len() < 1000 => warnings.add_note(WarningKind::MissingTexture, message),
        _ => warnings.add(WarningKind::MissingTexture, None, || message),
    }
}

impl TextureCache {
    pub fn new(resolver: &Resolver) -> Self {
        Self {
            finder: Finder::new(resolver),
            paths: Interner::default(),
            outcomes: Vec::new(),
            identities: HashMap::new(),
            images: Vec::new(),
            pictures: Vec::new(),
            picture_indices: HashMap::new(),
        }
    }

    /// The index of a texture map's image. An image that is missing, or whose header is unusable, is warned of once.
    pub(super) fn image_of(&mut self, material: &Material, map: TextureMap, warnings: &mut Warnings) -> Option<usize> {
        let known = self.paths.intern(&[material.folder(), b"\0", map.path()].concat()).ok()?;
        if known == self.outcomes.len() {
            let found = self.finder.find(Sought::texture_of(material), material.folder(), map.path());
            self.finder.report(map.path(), found.as_ref(), warnings);
            let outcome = found.and_then(|found| self.add_image(found, warnings));
            self.outcomes.push(outcome);
        }
        self.outcomes[known].map(|index| index as usize)
    }

    fn add_image(&mut self, found: Found, warnings: &mut Warnings) -> Option<u32> {
        *self.identities.entry(found.identity.clone()).or_insert_with(|| {
            let header =
                images::inspect(&found.asset).inspect_err(|error| warn_unusable(&found, error, warnings)).ok()?;
            self.images.push(Image { found, header });
            Some(self.images.len() as u32 - 1)
        })
    }

    pub(super) fn index_of(&mut self, picture: Picture) -> usize {
        *self.picture_indices.entry(picture).or_insert_with(|| {
            self.pictures.push(picture);
            self.pictures.len() - 1
        })
    }

    /// Removes all pictures, for a mesh that has no texture coordinates to show them with.
    pub fn forget_pictures(&mut self) {
        self.pictures.clear();
        self.picture_indices.clear();
    }

    /// The number of pictures so far.
    pub fn count(&self) -> usize {
        self.pictures.len()
    }

    /// The images that a picture is made of.
    pub fn sources(&self, picture: usize) -> impl Iterator<Item = &Image> {
        self.pictures[picture].images().map(|image| &self.images[image])
    }

    /// If a picture is just one image's pixels, unchanged, returns that image and its index.
    pub fn stored(&self, picture: usize) -> Option<(usize, &Image)> {
        self.pictures[picture].as_stored().map(|image| (image, &self.images[image]))
    }

    pub fn light(&self, picture: usize) -> Light {
        self.pictures[picture].light()
    }

    /// Runs `work` on the pixels of each picture in parallel, and hands the results to `take` on the calling thread, in
    /// an order that depends on neither the threads nor the budget. A picture that turns out to be unusable is skipped
    /// with a warning.
    ///
    /// Only as many images are decoded at once as fit the context's budget. One that exceeds it is decoded alone.
    pub fn decode<R: Send>(
        &self,
        context: &Context,
        pictures: impl IntoIterator<Item = usize>,
        warnings: &mut Warnings,
        work: impl Fn(usize, Pixels) -> Result<R> + Sync,
        mut take: impl FnMut(usize, R) -> Result<()>,
    ) -> Result<()> {
        self.decode_jobs(context, &self.jobs(pictures), warnings, &work, &mut take)
    }

    /// Takes its closures by reference, so that it is compiled once for each result type and not for each caller.
    fn decode_jobs<R: Send>(
        &self,
        context: &Context,
        jobs: &[DecodeJob],
        warnings: &mut Warnings,
        work: &(dyn Fn(usize, Pixels) -> Result<R> + Sync),
        take: &mut dyn FnMut(usize, R) -> Result<()>,
    ) -> Result<()> {
        let budget = image_budget(context);
        let mut waiting = jobs;
        let mut is_reported = vec![false; self.images.len()];
        let mut done = 0;
        while !waiting.is_empty() {
            let mut total = 0;
            let fits = |job: &&DecodeJob| {
                total += self.cost(job);
                total <= budget
            };
            let batch;
            (batch, waiting) = waiting.split_at(waiting.iter().take_while(fits).count().max(1));
            let finish = |JobResult { made, broken, height_maps }| {
                for (image, error) in broken {
                    if !std::mem::replace(&mut is_reported[image], true) {
                        warn_unusable(&self.images[image].found, &error, warnings);
                    }
                }
                for image in height_maps {
                    let shown = self.images[image].found.asset.shown();
                    let message = || format!("left out `{shown}`, which is a height map and not a normal map");
                    warnings.add(WarningKind::UnusableTexture, None, message);
                }
                done += 1;
                context.report(Stage::Computing, done, Some(jobs.len() as u64));
                made.into_iter().try_for_each(|(picture, result)| take(picture, result))
            };
            context.map_in_order(batch, |job| self.run(context, job, work), finish)?;
        }
        Ok(())
    }

    /// Groups the pictures by the image that they share with most others, so that few images are decoded twice.
    fn jobs(&self, pictures: impl IntoIterator<Item = usize>) -> Vec<DecodeJob> {
        let mut pictures: Vec<usize> = pictures.into_iter().collect();
        pictures.sort_unstable();
        pictures.dedup();
        let mut uses = vec![0; self.images.len()];
        for image in pictures.iter().flat_map(|&picture| self.pictures[picture].images()) {
            uses[image] += 1;
        }
        let mut groups = BTreeMap::<_, DecodeJob>::new();
        for picture in pictures {
            let busiest = self.pictures[picture].images().max_by_key(|&image| uses[image]);
            groups.entry(busiest).or_default().push(picture);
        }
        // An unchanged image goes last in its group, where it can take the decoded pixels without a copy.
        for group in groups.values_mut() {
            group.sort_by_key(|&picture| self.stored(picture).is_some());
        }
        groups.values().flat_map(|group| group.chunks(LARGEST_JOB).map(<[usize]>::to_vec)).collect()
    }

    /// Estimates the peak memory of a job, in bytes.
    fn cost(&self, job: &DecodeJob) -> u64 {
        let of_picture = |&picture: &usize| {
            let decoded: u64 = self.sources(picture).map(|image| image.header.cost).sum();
            let pixels = self.sources(picture).map(|image| (image.header.size[0] * image.header.size[1]) as u64).max();
            let is_copied = job.len() > 1 || self.stored(picture).is_none();
            decoded + if is_copied { 4 * pixels.unwrap_or(0) } else { 0 }
        };
        job.iter().map(of_picture).max().unwrap_or(0)
    }

    fn run<R>(
        &self,
        context: &Context,
        job: &DecodeJob,
        work: impl Fn(usize, Pixels) -> Result<R>,
    ) -> Result<JobResult<R>> {
        let mut outcome = JobResult { made: Vec::new(), broken: Vec::new(), height_maps: Vec::new() };
        let mut decoded = HashMap::<usize, Option<Pixels>>::new();
        for (place, &index) in job.iter().enumerate() {
            context.check_cancelled()?;
            let picture = self.pictures[index];
            let is_needed_later = |image: usize| {
                job[place + 1..].iter().any(|&later| self.pictures[later].images().any(|own| own == image))
            };
            for image in picture.images() {
                let decode = || images::decode(&self.images[image].found.asset);
                decoded
                    .entry(image)
                    .or_insert_with(|| decode().map_err(|error| outcome.broken.push((image, error))).ok());
            }
            let pixels = match picture.as_stored() {
                Some(image) if is_needed_later(image) => decoded[&image].as_ref().map(Pixels::try_clone).transpose()?,
                Some(image) => decoded.remove(&image).flatten(),
                None => picture.composed(|image| decoded[&image].as_ref())?,
            };
            decoded.retain(|&image, _| is_needed_later(image));
            match pixels {
                Some(pixels) if picture.accepts(&pixels) => outcome.made.push((index, work(index, pixels)?)),
                Some(_) => outcome.height_maps.extend(picture.images()),
                None => {}
            }
        }
        Ok(outcome)
    }
}

/// The results of a job, and the images that it could not use. The numbers are indices of pictures and images.
struct JobResult<R> {
    made: Vec<(usize, R)>,
    broken: Vec<(usize, io::Error)>,
    height_maps: Vec<usize>,
}
