//! The running plugins. A reload keeps each whose fingerprint is unchanged, with its state and its tasks.

use std::collections::HashMap;
use std::sync::Arc;

use crate::{Config, Plugin, Stage, Tasks};

#[derive(Default)]
pub(super) struct Stages(Vec<(Stage, Tasks)>);

impl Stages {
    /// Puts running plugins in the place of their equals in `config`, and returns the stages that have none.
    pub fn carry_over(&self, config: &mut Config) -> Vec<Stage> {
        let mut running = HashMap::<_, Vec<&Arc<dyn Plugin>>>::new();
        self.0.iter().rev().for_each(|(stage, _)| running.entry(stage.fingerprint).or_default().push(&stage.plugin));
        let mut fresh = Vec::new();
        for stage in config.blocks.iter_mut().flat_map(|block| &mut block.chain) {
            match running.get_mut(&stage.fingerprint).and_then(Vec::pop) {
                Some(plugin) => stage.plugin = plugin.clone(),
                None => fresh.push(stage.clone()),
            }
        }
        fresh
    }

    pub fn start(fresh: Vec<Stage>) -> Stages {
        let start = |stage: Stage| {
            let mut tasks = Tasks::default();
            stage.plugin.clone().start(&mut tasks);
            (stage, tasks)
        };
        Stages(fresh.into_iter().map(start).collect())
    }

    pub fn is_ready(&self) -> bool {
        self.0.iter().all(|(stage, _)| stage.plugin.is_ready())
    }

    /// Becomes the stages of `config`, and ends the tasks of those that it lacks.
    pub fn replace(&mut self, config: &Config, started: Stages) {
        let identity = |stage: &Stage| Arc::as_ptr(&stage.plugin).cast::<()>();
        let mut tasks: HashMap<_, _> =
            self.0.drain(..).chain(started.0).map(|(stage, tasks)| (identity(&stage), tasks)).collect();
        let stages = config.blocks.iter().flat_map(|block| &block.chain);
        self.0 = stages.map(|stage| (stage.clone(), tasks.remove(&identity(stage)).unwrap_or_default())).collect();
    }
}
