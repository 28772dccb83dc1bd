import java.io.File;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.MiniYARNCluster;

/** Runs HDFS or YARN on loopback until standard input closes: MiniCluster.java hdfs|yarn FOLDER. */
public class MiniCluster {
  public static void main(String[] arguments) throws Exception {
    Path folder = Path.of(arguments[1]);
    try {
      Configuration forClients = arguments[0].equals("hdfs") ? hdfs(folder) : yarn();
      try (OutputStream out = Files.newOutputStream(folder.resolve("site.tmp"))) {
        forClients.writeXml(out);
      }
      Files.move(folder.resolve("site.tmp"), folder.resolve("site.xml"));
      System.in.readAllBytes();
    } catch (Throwable failure) {
      failure.printStackTrace();
    }
    // Hadoop's threads would keep the JVM alive.
    System.exit(0);
  }

  static Configuration hdfs(Path folder) throws Exception {
    Configuration settings = new Configuration();
    settings.set("dfs.replication", "1");
    File data = folder.resolve("data").toFile();
    MiniDFSCluster cluster = new MiniDFSCluster.Builder(settings, data).numDataNodes(1).build();
    cluster.waitActive();
    cluster.getFileSystem().allowSnapshot(new org.apache.hadoop.fs.Path("/"));
    Configuration forClients = new Configuration(false);
    forClients.set("fs.defaultFS", "hdfs://127.0.0.1:" + cluster.getNameNodePort());
    forClients.set("dfs.replication", "1");
    return forClients;
  }

  static Configuration yarn() throws Exception {
    Configuration settings = new YarnConfiguration();
    settings.set("yarn.resourcemanager.bind-host", "127.0.0.1");
    settings.set("yarn.nodemanager.bind-host", "127.0.0.1");
    settings.set("yarn.minicluster.yarn.nodemanager.resource.memory-mb", "8192");
    settings.set("yarn.nodemanager.disk-health-checker.enable", "false");
    settings.set("yarn.nodemanager.vmem-check-enabled", "false");
    settings.set("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "200");
    settings.set("yarn.resourcemanager.am.max-attempts", "1");
    settings.set("yarn.scheduler.capacity.root.queues", "default");
    settings.set("yarn.scheduler.capacity.root.default.capacity", "100");
    settings.set("yarn.scheduler.capacity.maximum-am-resource-percent", "1");
    MiniYARNCluster cluster = new MiniYARNCluster("yarn", 1, 1, 1);
    cluster.init(settings);
    cluster.start();
    cluster.waitForNodeManagersToConnect(60_000);
    Configuration forClients = new Configuration(false);
    for (Map.Entry<String, String> entry : cluster.getConfig()) {
      if (entry.getKey().matches("yarn\\.resourcemanager\\..*address")) {
        forClients.set(entry.getKey(), cluster.getConfig().get(entry.getKey()));
      }
    }
    return forClients;
  }
}
