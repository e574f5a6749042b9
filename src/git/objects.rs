//! Reading blobs, commits and tags.

use anyhow::Result;
use bstr::{BString, ByteSlice};

use super::{Oid, Repo, kept_blobs};

#[derive(Debug, Clone)]
pub struct Commit {
    pub id: Oid,
    pub tree: Oid,
    pub parents: Vec<Oid>,
    pub message: BString,
    pub author_email: String,
    /// Seconds since the epoch. Unlike the commit time, this survives a rebase.
    pub authored: i64,
    pub committed: i64,
}

/// An annotated tag.
#[derive(Debug, Clone)]
pub struct Tag {
    pub id: Oid,
    pub name: BString,
    pub message: BString,
    pub target: Oid,
}

impl Repo {
    pub fn blob(&self, id: Oid) -> Result<Vec<u8>> {
        let read = || self.fetching(id, || Ok(self.inner.odb()?.read(id)?.data().to_vec()));
        kept_blobs::get(id)
            .map_or_else(|| read().inspect(|content| kept_blobs::keep_if_early(id, content)), Ok)
    }

    /// An object's size, without reading it.
    pub fn size(&self, id: Oid) -> Result<u64> {
        let read = || self.fetching(id, || Ok(self.inner.odb()?.read_header(id)?.0 as u64));
        kept_blobs::size(id).map_or_else(read, Ok)
    }

    pub fn commit(&self, id: Oid) -> Result<Commit> {
        let commit = self.inner.find_commit(id).map_err(|error| unreadable(id, &error))?;
        let author = commit.author();
        Ok(Commit {
            id,
            tree: commit.tree_id(),
            parents: commit.parent_ids().collect(),
            message: commit.message_raw_bytes().into(),
            author_email: author.email_bytes().to_str_lossy().into_owned(),
            authored: author.when().seconds(),
            committed: commit.time().seconds(),
        })
    }

    /// Follows annotated tags from `id`: the tags passed, and the commit at the end if it is one.
    pub fn peel(&self, mut id: Oid) -> Result<(Vec<Tag>, Option<Oid>)> {
        let mut tags = Vec::new();
        loop {
            let object = self.fetching(id, || self.inner.find_object(id, None))?;
            let Some(tag) = object.as_tag() else {
                return Ok((tags, object.as_commit().map(git2::Commit::id)));
            };
            let message = tag.message_bytes().unwrap_or_default().into();
            tags.push(Tag { id, name: tag.name_bytes().into(), message, target: tag.target_id() });
            id = tag.target_id();
        }
    }

    pub(super) fn tree(&self, id: Oid) -> Result<git2::Tree<'_>> {
        self.fetching(id, || self.inner.find_tree(id))
    }

    /// In bytes.
    pub(super) fn id_length(&self) -> usize {
        match self.inner.object_format() {
            git2::ObjectFormat::Sha1 => 20,
            _ => 32,
        }
    }

    pub(super) fn parse_id(&self, hex: &[u8]) -> Result<Oid> {
        Ok(Oid::from_str_ext(hex.to_str()?, self.inner.object_format())?)
    }

    /// libgit2 cannot fetch what a partial clone left out; asking git for the object does.
    fn fetching<T>(&self, id: Oid, read: impl Fn() -> Result<T, git2::Error>) -> Result<T> {
        read()
            .or_else(|error| {
                let missing = error.code() == git2::ErrorCode::NotFound;
                if missing && self.run(["cat-file", "-e", &id.to_string()]).is_ok() {
                    read()
                } else {
                    Err(error)
                }
            })
            .map_err(|error| unreadable(id, &error))
    }
}

#[derive(Debug)]
pub(super) struct Unreadable {
    pub id: Oid,
    pub why: String,
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { id, why } = self;
        write!(out, "cannot read object {id} ({why}); run `git fsck`, then fetch it again or re-clone")
    }
}

impl std::error::Error for Unreadable {}

pub(super) fn unreadable(id: Oid, error: &git2::Error) -> anyhow::Error {
    Unreadable { id, why: error.message().to_owned() }.into()
}

/// The id that git would give a file with this content.
pub fn blob_id(content: &[u8]) -> Oid {
    Oid::hash_object(git2::ObjectType::Blob, content).expect("hashing bytes in memory cannot fail")
}

/// Whether `error` comes from an object or a ref that cannot be read, and not from what one says.
pub fn is_damage(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| cause.is::<Unreadable>() || cause.is::<git2::Error>())
}
