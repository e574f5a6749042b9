//! The protected branches that this repository knows of.

use anyhow::Result;

use super::subject::{Subject, branch_name};
use crate::event::Via;
use crate::git::{Oid, Repo};
use crate::policy::Branches;

const ALWAYS: [&str; 4] = ["main", "master", "trunk", "develop"];

#[derive(Debug, Clone)]
pub struct Branch {
    /// `None` for this repository's own branch.
    pub remote: Option<String>,
    pub name: String,
    pub tip: Oid,
}

impl Branch {
    pub fn label(&self) -> String {
        self.remote.as_ref().map_or_else(|| self.name.clone(), |remote| format!("{remote}/{}", self.name))
    }
}

pub fn protected_tips(repo: &Repo, subject: &Subject, patterns: &Branches) -> Result<Vec<Oid>> {
    Ok(Protected::find(repo, subject, patterns)?.branches.iter().map(|branch| branch.tip).collect())
}

pub struct Protected<'a> {
    /// Defaults first: the order breaks ties.
    names: Vec<String>,
    /// Those of `names` that are there only because a remote's HEAD points at them.
    by_head: Vec<String>,
    /// How many of `names` a service, a server or a remote calls its default.
    stated: usize,
    patterns: &'a Branches,
    pub remotes: Vec<String>,
    /// The published ones; where no remote has one, the local ones.
    pub branches: Vec<Branch>,
}

impl<'a> Protected<'a> {
    pub fn find(repo: &Repo, subject: &Subject, patterns: &'a Branches) -> Result<Self> {
        let on_server = subject.is_on_server();
        let remotes = if on_server { Vec::new() } else { repo.remotes()? };
        let mut defaults = Vec::new();
        match subject.push.as_ref().map(|push| &push.via) {
            Some(Via::Server) => {
                defaults
                    .extend(repo.symbolic_target("HEAD").as_deref().and_then(branch_name).map(str::to_owned));
            }
            Some(Via::Ci { default_branch }) => defaults.extend(default_branch.clone()),
            _ => {}
        }
        let mut by_head = Vec::new();
        for remote in &remotes {
            let prefix = format!("refs/remotes/{remote}/");
            let default = repo.symbolic_target(&format!("{prefix}HEAD"));
            by_head.extend(default.and_then(|name| name.strip_prefix(&prefix).map(str::to_owned)));
        }
        let mut names = Vec::new();
        for name in defaults.iter().chain(&by_head).cloned().chain(ALWAYS.map(str::to_owned)) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        let stated = names.iter().filter(|name| defaults.contains(name) || by_head.contains(name)).count();
        by_head.retain(|name| {
            !defaults.contains(name) && !ALWAYS.contains(&name.as_str()) && !patterns.matches(name)
        });
        let mut protected = Self { names, by_head, stated, patterns, remotes, branches: Vec::new() };
        protected.branches = protected.list(repo, &Vec::from_iter(protected.remotes.iter().map(Some)))?;
        // A CI service's checkout must fetch the branch that the service names.
        if protected.branches.is_empty() && (protected.remotes.is_empty() || defaults.is_empty()) {
            protected.branches = protected.list(repo, &[None])?;
        }
        Ok(protected)
    }

    pub fn includes(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name) || self.patterns.matches(name)
    }

    pub fn is_only_a_default(&self, name: &str) -> bool {
        self.by_head.iter().any(|default| default == name)
    }

    /// The project's main line. Where nothing says which that is, a `target` that exists and is named like one,
    /// or any such target where several other branches are.
    pub fn default_among(&self, branches: &[Branch], target: Option<&str>) -> Option<String> {
        let is_there =
            |name: &&String| branches.iter().any(|branch| branch.name == **name) || target == Some(name);
        let stated = self.names[..self.stated].iter().find(is_there).map(String::as_str);
        let main_lines =
            ALWAYS[..3].iter().filter(|name| branches.iter().any(|branch| branch.name == **name));
        let is_in_doubt = main_lines.count() > 1;
        let named = target.filter(|name| is_in_doubt || ALWAYS[..3].contains(name));
        stated
            .or(named)
            .or(self.names.iter().find(is_there).map(String::as_str))
            .or(target)
            .map(str::to_owned)
            .or_else(|| Some(branches.first()?.name.clone()))
    }

    fn list(&self, repo: &Repo, places: &[Option<&String>]) -> Result<Vec<Branch>> {
        let prefix =
            |remote: Option<&String>| remote.map_or("refs/heads/".into(), |r| format!("refs/remotes/{r}/"));
        let mut branches = Vec::new();
        for name in &self.names {
            for &remote in places {
                let tip = repo.reference(&format!("{}{name}", prefix(remote)))?;
                branches.extend(tip.map(|tip| Branch { remote: remote.cloned(), name: name.clone(), tip }));
            }
        }
        for (&remote, pattern) in
            places.iter().flat_map(|at| self.patterns.written().iter().map(move |p| (at, p)))
        {
            let (prefix, literal) = (prefix(remote), pattern.split(['*', '?', '[', '{', '\\']).next());
            for (full, tip) in repo.references(&format!("{prefix}{}*", literal.unwrap_or_default()))? {
                let name = full[prefix.len()..].to_owned();
                if !self.names.contains(&name) && self.patterns.matches(&name) {
                    branches.push(Branch { remote: remote.cloned(), name, tip });
                }
            }
        }
        Ok(branches)
    }
}
