<?xml version="1.0" encoding="UTF-8"?>
<!-- Names the jars of a standalone HBase and its REST gateway, for `npm run test:hbase`. Nothing is built. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>tutti</groupId>
  <artifactId>hbase-under-test</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <properties>
    <hbase.version>2.6.4-hadoop3</hbase.version>
    <gateway.version>2.6.1</gateway.version>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-server</artifactId>
      <version>${hbase.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-rest</artifactId>
      <version>${gateway.version}</version>
      <!-- It runs on the server's own HBase and Hadoop libraries. -->
      <exclusions>
        <exclusion>
          <groupId>org.apache.hbase</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <exclusion>
          <groupId>org.apache.hadoop</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
