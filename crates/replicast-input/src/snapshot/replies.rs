//! Sorts pods and the replies of the three metrics APIs by what they are about.

use std::collections::BTreeMap;

use replicast_model::{Duration, Labels, Milli, Selector};

use super::pods::{PodUsage, Pods, timestamp};
use crate::objects::Field;
use crate::problem::Problem;

/// The series of one External metric in one reply.
type Series = Vec<(Labels, Milli)>;

/// The pods and metrics of a cluster at one moment.
#[derive(Debug, Default)]
pub(super) struct Replies<'a> {
    /// By namespace.
    pub(super) pods: BTreeMap<&'a str, Pods<'a>>,
    /// By namespace, kind, name and metric.
    objects: BTreeMap<[&'a str; 4], Milli>,
    /// By the metric's name in lower case, as adapters take it.
    external: BTreeMap<String, Vec<Series>>,
}

impl<'a> Replies<'a> {
    /// Takes in an object if it is a pod or a reply. What states no namespace is in `home`.
    pub(super) fn add(&mut self, object: Field<'a>, home: &'a str) -> Result<(), Problem> {
        let kind = object.get("kind").as_str().unwrap_or_default();
        let items: Vec<_> = if kind.ends_with("List") { object.get("items").items()?.collect() } else { vec![object] };
        match kind.trim_end_matches("List") {
            "Pod" => items.into_iter().try_for_each(|pod| self.pod(pod.get("metadata"), home)?.read(pod)),
            "PodMetrics" => items.into_iter().try_for_each(|item| self.add_usage(item, home)),
            "MetricValue" => items.into_iter().try_for_each(|item| self.add_custom(item, home)),
            "ExternalMetricValue" => self.add_external(&items),
            _ => Ok(()),
        }
    }

    fn pod(&mut self, reference: Field<'a>, home: &'a str) -> Result<&mut super::pods::Pod<'a>, Problem> {
        let pods = self.pods.entry(reference.get("namespace").text()?.unwrap_or(home)).or_default();
        Ok(pods.entry(reference.get("name").required(Field::text)?).or_default())
    }

    fn add_usage(&mut self, item: Field<'a>, home: &'a str) -> Result<(), Problem> {
        let container = |each: Field<'a>| {
            let amount = |resource: Field<'_>| Ok((resource.name().to_owned(), resource.required(Field::quantity)?));
            let usage = each.get("usage").entries()?.map(amount).collect::<Result<_, Problem>>()?;
            Ok((each.get("name").text()?.unwrap_or_default(), replicast_model::ResourceList(usage)))
        };
        let pod = self.pod(item.get("metadata"), home)?;
        if pod.object.is_none() {
            pod.labels = item.get("metadata").get("labels").labels()?;
        }
        pod.usage = Some(PodUsage {
            timestamp: timestamp(item.get("timestamp"))?,
            window: item.get("window").parsed()?.unwrap_or(Duration::ZERO),
            containers: item.get("containers").each(container)?,
        });
        Ok(())
    }

    fn add_custom(&mut self, item: Field<'a>, home: &'a str) -> Result<(), Problem> {
        let (about, value) = (item.get("describedObject"), item.get("value").required(Field::quantity)?.milli());
        // `v1beta1` has `metricName` where `v1beta2` has `metric.name`.
        let name =
            item.get("metricName").text()?.map_or_else(|| item.get("metric").get("name").required(Field::text), Ok)?;
        let kind = about.get("kind").required(Field::text)?;
        if kind == "Pod" {
            self.pod(about, home)?.metrics.insert(name, value);
        }
        let object = about.get("name").required(Field::text)?;
        let namespace = if kind == "Namespace" { object } else { about.get("namespace").text()?.unwrap_or(home) };
        self.objects.insert([namespace, kind, object, name], value);
        Ok(())
    }

    fn add_external(&mut self, items: &[Field<'a>]) -> Result<(), Problem> {
        let mut reply: BTreeMap<String, Series> = BTreeMap::new();
        for item in items {
            let series = (item.get("metricLabels").labels()?, item.get("value").required(Field::quantity)?.milli());
            reply.entry(item.get("metricName").required(Field::text)?.to_lowercase()).or_default().push(series);
        }
        reply.into_iter().for_each(|(name, series)| self.external.entry(name).or_default().push(series));
        Ok(())
    }

    /// An Object metric. The controller reads that of a Namespace from the HPA's own, whatever its name.
    pub(super) fn object(&self, namespace: &str, kind: &str, name: &str, metric: &str) -> Option<Milli> {
        self.objects.get(&[namespace, kind, if kind == "Namespace" { namespace } else { name }, metric]).copied()
    }

    /// The sum of an External metric in the last reply that has it.
    ///
    /// Adapters need not echo the labels that they were asked for, so only a series that contradicts the selector is
    /// left out.
    pub(super) fn external(&self, metric: &str, selector: &Selector) -> Option<Milli> {
        let fits = |labels: &Labels| {
            selector.0.iter().all(|rule| labels.get(&rule.key).is_none_or(|value| rule.accepts(Some(value))))
        };
        self.external.get(&metric.to_lowercase())?.iter().rev().find_map(|reply| {
            let values = reply.iter().filter(|(labels, _)| fits(labels)).map(|(_, value)| value.0);
            values.reduce(i64::wrapping_add).map(Milli)
        })
    }
}
