//! The images that materials name, and their decoding: in parallel, once each, and within a budget of memory.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::PathBuf;

use super::picture::Picture;
use crate::assets::images::{self, Header};
use crate::assets::pixels::{Light, Pixels};
use crate::assets::{Finder, Found, Resolver, Sought};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::{Context, Stage};
use crate::mesh::names::Interner;
use crate::mesh::{Material, TextureMap};

/// What all threads' images may take together. One that needs more is decoded alone.
const BUDGET: u64 = 512 << 20;
/// The most pictures that are made from one decoding, since all are held until the last is done.
const LARGEST_JOB: usize = 16;

pub(crate) struct Image {
    pub found: Found,
    pub header: Header,
}

pub(crate) struct TextureCache {
    finder: Finder,
    /// Each library's folder and path that has been looked up, and the image that it led to.
    paths: Interner,
    outcomes: Vec<Option<u32>>,
    identities: HashMap<(usize, usize, PathBuf), Option<u32>>,
    images: Vec<Image>,
    pictures: Vec<Picture>,
    picture_indices: HashMap<Picture, usize>,
}

/// Pictures that share an image.
type DecodeJob = Vec<usize>;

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

    /// The index of a map's image. One that is missing or plainly unusable earns a warning, once.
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

    /// For a mesh that can show none.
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

    /// The image whose pixels a picture has unchanged, and its index.
    pub fn stored(&self, picture: usize) -> Option<(usize, &Image)> {
        self.pictures[picture].as_stored().map(|image| (image, &self.images[image]))
    }

    pub fn light(&self, picture: usize) -> Light {
        self.pictures[picture].light()
    }

    /// Does `work` on the pixels of each picture in parallel, and hands the results to `take` on the calling thread, in
    /// an order that threads do not change. A picture that turns out unusable is a warning, and reaches neither.
    pub fn decode<R: Send>(
        &self,
        context: &Context,
        pictures: impl IntoIterator<Item = usize>,
        warnings: &mut Warnings,
        work: impl Fn(usize, Pixels) -> Result<R> + Sync,
        mut take: impl FnMut(usize, R) -> Result<()>,
    ) -> Result<()> {
        let jobs = self.jobs(pictures);
        let mut waiting = &jobs[..];
        let mut is_reported = vec![false; self.images.len()];
        let mut done = 0;
        while !waiting.is_empty() {
            let mut total = 0;
            let fits = |job: &&DecodeJob| {
                total += self.cost(job);
                total <= BUDGET
            };
            let wave;
            (wave, waiting) = waiting.split_at(waiting.iter().take_while(fits).count().max(1));
            let finish = |JobResult { made, broken, height_maps }| {
                for (image, error) in broken {
                    if !std::mem::replace(&mut is_reported[image], true) {
                        warn_unusable(&self.images[image].found, &error, warnings);
                    }
                }
                for image in height_maps {
                    let shown = self.images[image].found.asset.shown();
                    let message = || format!("left out `{shown}`, which is a height map and no normal map");
                    warnings.add(WarningKind::UnusableTexture, None, message);
                }
                done += 1;
                context.report(Stage::Computing, done, Some(jobs.len() as u64));
                made.into_iter().try_for_each(|(picture, result)| take(picture, result))
            };
            context.map_in_order(wave, |job| self.run(context, job, &work), finish)?;
        }
        Ok(())
    }

    /// Each picture goes with the one of its images that most pictures use.
    fn jobs(&self, pictures: impl IntoIterator<Item = usize>) -> Vec<DecodeJob> {
        let mut pictures: Vec<usize> = pictures.into_iter().collect();
        pictures.sort_unstable();
        pictures.dedup();
        let mut uses = vec![0; self.images.len()];
        pictures.iter().flat_map(|&picture| self.pictures[picture].images()).for_each(|image| uses[image] += 1);
        let mut groups = BTreeMap::<_, DecodeJob>::new();
        for picture in pictures {
            let busiest = self.pictures[picture].images().max_by_key(|&image| uses[image]);
            groups.entry(busiest).or_default().push(picture);
        }
        // A stored picture that comes last can have the decoded pixels themselves.
        groups.values_mut().for_each(|group| group.sort_by_key(|&picture| self.stored(picture).is_some()));
        groups.values().flat_map(|group| group.chunks(LARGEST_JOB).map(<[usize]>::to_vec)).collect()
    }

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

/// What came of a job. Pictures and images go by their indices.
struct JobResult<R> {
    made: Vec<(usize, R)>,
    broken: Vec<(usize, io::Error)>,
    height_maps: Vec<usize>,
}
